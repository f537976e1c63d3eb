# Limits of the sandbox and the file tools. A limit that is null or absent has the value shown here.
execution:
  timeout_seconds: 60              # for one step of code, or one query
  progress_timeout_seconds: null   # stop code that prints nothing for this long
  max_memory_mb: 2048
  max_output_chars: 50000
  blocked_patterns: []             # code that contains one of these is refused
file_operations:
  max_read_bytes: 5242880
  max_read_lines: 10000
  max_write_bytes: 104857600       # one file
  max_folder_bytes: 1073741824     # all of an agent's files
  allowed_extensions: []           # for create_document; empty allows all
enable_security_scan: true         # apply blocked_patterns
enable_write_validation: true      # apply allowed_extensions
