# Posts a test. The detail of `posted` is curl's exit code and the HTTP status.
# Uses: alerts/post
# Replies: posted unset
read_notify || reply unset
status=$(post af "A test from af on ${label:-this machine}"; wait $!)
reply posted $? "$status"
