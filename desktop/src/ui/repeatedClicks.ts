const CONTROLS = "button, a, summary, input[type=checkbox], [role^=menuitem], [role=option], .overlay";

/**
 * Cancels the second and later clicks of a multi-click on a control, anywhere in the page. The first click may have
 * moved another control under the pointer, or changed this one's meaning. A control that is meant to be clicked in
 * quick succession opts out with `data-repeatable`. `dblclick` events are not affected.
 */
export function ignoreRepeatedClicks(): void {
  function handleClick(event: MouseEvent) {
    const control = event.detail > 1 && event.target instanceof Element && event.target.closest(CONTROLS);
    if (!control || control.hasAttribute("data-repeatable")) return;
    event.preventDefault();
    event.stopPropagation();
  }
  addEventListener("click", handleClick, true);
}
