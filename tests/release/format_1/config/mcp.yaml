# MCP servers. One starts only if it has `enabled: true`, and an agent names it under mcp_servers or it is in
# `defaults`. It runs with your rights, outside the sandbox.
#
# servers:
#   glossary:
#     enabled: true
#     command: python
#     args: [glossary_server.py]
#     env:
#       GLOSSARY_TOKEN: ${GLOSSARY_TOKEN}
#   warehouse:
#     enabled: true
#     url: http://127.0.0.1:8000/mcp
#     headers:
#       Authorization: Bearer ${WAREHOUSE_TOKEN}
servers: {}
defaults: []
