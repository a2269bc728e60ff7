# Written for format 1.
idle_threshold: 2s
theme: light
keys: {attach: A}
notify: {bell: no}
logs: {cap: 500MB}
harnesses:
  echo:
    command: 'echo "resumed [{{.Resume}}]"; "$AF_HOOK" hello {{.Conversation}}; while read -r line; do "$AF_HOOK" prompt "$line"; "$AF_HOOK" reply "You said $line"; done'
    events:
      - {event: hello, means: ready, conversation: text}
      - {event: prompt, means: submitted, prompt: text}
      - {event: reply, means: ended, reply: text}
hosts: {}
worktrees:
  shop: {copy: [.env], setup: make}
