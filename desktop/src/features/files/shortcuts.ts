export const SHORTCUTS = {
  quickOpen: "mod+p",
  search: "mod+shift+f",
  tree: "mod+shift+e",
  save: "mod+s",
  goToLine: "ctrl+g",
  close: "alt+w",
  next: "alt+pagedown",
  previous: "alt+pageup",
};
