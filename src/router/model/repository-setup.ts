export const SETUP_KINDS = ['skill', 'command', 'subagent', 'hook', 'MCP server', 'setting'] as const;
export type SetupKind = (typeof SETUP_KINDS)[number];

/** One part of a repository's set-up for a CLI. */
export interface SetupItem {
  kind: SetupKind;
  /** The repository's own text, so never markup. */
  name: string;
  /** Why it is not loaded: a short clause in Roomful's own words, such as "it would widen access". */
  leftOut?: string;
}
