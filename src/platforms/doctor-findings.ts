import { messageOf } from '../base/errors.ts';

/** One line of `doctor`, and one item of its JSON. */
export interface Finding {
  name: string;
  /** `off` is something that is not in use, and `unchecked` a check that could not run. Only `failed` keeps the bot from working. */
  status: 'ok' | 'warning' | 'failed' | 'off' | 'unchecked';
  detail: string;
  fix?: string;
}

export function passed(name: string, detail: string): Finding {
  return { name, status: 'ok', detail };
}

export function warning(name: string, detail: string, fix?: string): Finding {
  return { name, status: 'warning', detail, fix };
}

export function failed(name: string, detail: string, fix?: string): Finding {
  return { name, status: 'failed', detail, fix };
}

export function unchecked(name: string, detail: string, fix?: string): Finding {
  return { name, status: 'unchecked', detail, fix };
}

/** Waits for a check, and reports whatever it throws as a failure under `name`. */
export function orFailed(name: string, check: Promise<Finding[]>): Promise<Finding[]> {
  return check.catch((error: unknown) => [failed(name, messageOf(error))]);
}
