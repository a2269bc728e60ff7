# Sizes a pane that nobody is attached to.
# Uses: shell/prelude shell/pane
# Inputs: width height
# Replies: resized unchanged
find_pane || reply unchanged

# tmux checks for a client itself, where there is no race. The redraw is put on record before it happens.
case $(tmx display -p -t "$target" '#{session_attached} #{window_width} #{window_height}') in
"0 $width $height" | [!0]* | "") reply unchanged ;;
esac
/bin/sh "$dir/session.sh" resize >/dev/null 2>&1
tmx if -F -t "$target" "#{?session_attached,0,$alive}" "resize-window -t $target -x $width -y $height"
reply resized
