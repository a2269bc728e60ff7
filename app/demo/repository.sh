# Makes a folder a repository. Without git the demo only lacks its diffs. The user's git settings play no part.
# Uses: shell/prelude
# Inputs: folder branch
# Replies: ok
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
cd "$folder" && git init -q && git checkout -qb "$branch" && git add . &&
    git -c user.name=demo -c user.email=demo@example.invalid commit -qm "Start the shop"
reply ok
