# Does a path pass a test such as -d or -e?
# Uses: shell/prelude
# Inputs: kind path
# Replies: yes no
test "$kind" "$path" || reply no
reply yes
