# Gives the login's ssh-agent to the sessions whose own has gone.
# Uses: fleet/ssh_agent
# Replies: ok
renew_links agent_answers
reply ok
