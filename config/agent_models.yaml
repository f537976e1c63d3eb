# No model is named here, so rules decide until you name one, below or with --model or DATAVET_MODEL.
#
# defaults:                    # for every agent
#   provider: ollama           # openai, azure, anthropic, google, groq or ollama
#   model_config:
#     model: qwen3:8b
#     context_tokens: 8192
# agents:
#   evaluator_agent:
#     provider: openai
#     model_config:
#       model: YOUR_MODEL
#     max_iterations: 15
agents: {}
