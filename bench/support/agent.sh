#!/bin/sh
# An agent in Claude Code's protocol that starts in a millisecond, for measures that start thousands.
[ "$1" = auth ] && exit 0
while read -r line; do
  case $line in '{"type":"user"'*) ;; *) continue ;; esac
  echo '{"type":"system","subtype":"init","session_id":"one"}'
  echo '{"type":"assistant","message":{"content":[{"type":"text","text":"Done. [DONE]"}]}}'
  echo '{"type":"result","subtype":"success","is_error":false,"result":"Done. [DONE]"}'
done
