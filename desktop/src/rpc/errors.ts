import type { ErrorCode } from "@/generated/protocol";

/** DISCONNECTED is raised by the client: the server may or may not have executed the request. */
export type FailureCode = ErrorCode | "DISCONNECTED";

/** A button that resolves an error's cause. */
export interface ErrorAction {
  label: string;
  run(): unknown;
}

export class RpcFailure extends Error {
  constructor(
    readonly code: FailureCode,
    message: string,
    readonly details: Record<string, unknown> = {},
    readonly action?: ErrorAction,
  ) {
    super(message);
  }
}

export function hasErrorCode(error: unknown, ...codes: FailureCode[]): error is RpcFailure {
  return error instanceof RpcFailure && codes.includes(error.code);
}

export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function getErrorAction(error: unknown): ErrorAction | undefined {
  return error instanceof RpcFailure ? error.action : undefined;
}

export function createCancelledError(): RpcFailure {
  return new RpcFailure("CANCELLED", "Cancelled.");
}
