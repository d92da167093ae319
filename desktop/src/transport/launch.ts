// `workbench open` passes its secret and the Thread id in the URL fragment, which is never sent in a request. The
// secret is stored in sessionStorage: unlike a cookie, it is not shared with other local ports.
const SECRET_KEY = "workbench.secret";

let launchParams: URLSearchParams | undefined;

function parseFragment(): URLSearchParams {
  return new URLSearchParams(location.hash.slice(1));
}

function getLaunchParams(): URLSearchParams {
  if (launchParams) return launchParams;
  launchParams = parseFragment();
  const secret = launchParams.get("secret");
  if (secret) {
    sessionStorage.setItem(SECRET_KEY, secret);
    history.replaceState(history.state, "", location.pathname + location.search);
  }
  // A later launch on the same port changes only the fragment, which does not reload the page.
  addEventListener("hashchange", () => {
    if (parseFragment().has("secret")) location.reload();
  });
  return launchParams;
}

export function getLaunchSecret(): string | null {
  return getLaunchParams().get("secret") ?? sessionStorage.getItem(SECRET_KEY);
}

/** Returns the id of the Thread that `workbench open PATH` selected, or null after a reload. */
export function getInitialThreadId(): string | null {
  return getLaunchParams().get("thread");
}
