# Sizes a pane that nobody is attached to.
# Uses: prelude
# Inputs: width height
# Replies: resized unchanged

# tmux checks for a client itself, where there is no race. The redraw is put on record before it happens.
case $(tmx display -p -t "$target" '#{session_attached} #{pane_width} #{pane_height}') in
"0 $width $height" | [!0]* | "") reply unchanged ;;
esac
/bin/sh "$dir/session.sh" resize >/dev/null 2>&1
tmx if -F -t "$target" "#{?session_attached,0,$alive}" "resize-window -t $target -x $width -y $height"
reply resized
