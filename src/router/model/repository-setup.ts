export const SETUP_KINDS = ['skill', 'command', 'subagent', 'hook', 'MCP server', 'setting', 'file'] as const;
export type SetupKind = (typeof SETUP_KINDS)[number];

/** One part of a repository's set-up for a CLI. */
export interface SetupItem {
  kind: SetupKind;
  /** The repository's own text, so never markup. */
  name: string;
  /** Why it is not loaded: a short clause in Roomful's own words, such as "it would widen access". */
  leftOut?: string;
}

/** What a seat has of the repository's set-up, as of its latest turn. */
export type SetupReport =
  | { from: 'commit'; commit: string; groups: SetupGroup[] }
  /** The CLI reads the room's folder by itself. */
  | { from: 'folder' }
  | { from: 'nowhere'; why: string };

/** The items of one kind that are loaded, or that are left out for one reason. */
export interface SetupGroup extends Omit<SetupItem, 'name'> {
  count: number;
  /** The first few. */
  names: string[];
}

export const NAMES_SHOWN = 4;
