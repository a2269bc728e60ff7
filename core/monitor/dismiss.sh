# Takes a finished session out of the inbox. Readers do not follow its events, so it is announced.
# Uses: shell/prelude
# Replies: ok disk
record dismissed && announce + || reply disk
reply ok
