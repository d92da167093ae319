export { createCancelledError, getErrorMessage, hasErrorCode, RpcFailure } from "./errors";
export { subscribeToThread } from "./events";
export * from "./hooks";
export { queryClient, rpc } from "./instance";
