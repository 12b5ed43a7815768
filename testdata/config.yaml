surfaces: [result]
content: masked
timeout: 3s
local_timeout: 1s
allow:
  - {tool: send_mail, field: /body, threshold: 0.9}
local:
  model: false
  rules:
    - {id: acme.codename, phrases: [project bluebird]}
limits: {max_bytes: 1024}
attributes:
  match: [{key: rpc.kind, value: tool}]
  arguments: [gateway.arguments]
sedata:
  endpoint: http://127.0.0.1:1
  api_key: first-key
  timeout: 1s
  headers: {x-team: search}
  max_concurrent: 8
  cache: {ttl: 1m}
  select: {services: [shop]}
tei:
  endpoint: http://127.0.0.1:2
  flag_labels: [BAD]
