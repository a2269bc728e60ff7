"""How `sh` scripts are composed, and the pieces that many of them use."""
