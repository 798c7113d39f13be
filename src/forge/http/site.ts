import type { ForgeType } from '../../router/model/pull-request.ts';

export interface Account {
  type: ForgeType;
  url: string;
  token: string;
  /** The token's variable, for messages. */
  tokenEnv: string;
}

/** How one site's API is spoken to. */
export interface Site extends Account {
  /** The API's address, with no slash at its end. */
  api: string;
  /** They hold the token. */
  headers: Record<string, string>;
  page: { parameter: string; size: number };
  writeGapMs: number;
  /** Where a token is made, and what it needs. */
  tokenPage: string;
  rights: string;
}

export interface Call {
  /** Under the API's address. */
  path: string;
  query?: Record<string, string>;
  accept?: string;
  /** Makes it a write, by POST unless `method` says otherwise. */
  body?: object;
  method?: 'DELETE';
  /** Completes "did not let Roomful …", as in "read pull request #4 of acme/shop". */
  to: string;
  signal: AbortSignal;
}
