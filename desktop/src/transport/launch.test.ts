// @vitest-environment happy-dom
import { expect, test, vi } from "vitest";

async function loadPage() {
  vi.resetModules();
  const launch = await import("./launch");
  return [launch.getLaunchSecret(), launch.getInitialThreadId()];
}

test("the secret is removed from the URL and survives a reload; the Thread id does not", async () => {
  history.replaceState(null, "", "/#secret=s3-cr_et&thread=thr_1");
  expect(await loadPage()).toEqual(["s3-cr_et", "thr_1"]);
  expect([location.hash, document.cookie, localStorage.length]).toEqual(["", "", 0]);
  expect(await loadPage()).toEqual(["s3-cr_et", null]);
});
