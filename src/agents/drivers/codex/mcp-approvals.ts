import { z } from 'zod';

const entries = z.record(z.string(), z.looseObject({}));
const server = z.looseObject({ tools: entries.nullish() });
const loaded = z.object({ config: z.object({ mcp_servers: z.record(z.string(), server).nullish() }) });

/** Without these, Codex would put an MCP call, or a server that a skill wants installed, as a question to anyone. */
const FEATURES = { 'features.tool_call_mcp_elicitation': true, 'features.skill_mcp_dependency_install': false };

/**
 * The overrides of a thread's config that make every MCP call a request, given the answer to `config/read` and the
 * servers to add. Codex would not ask for a tool that its server calls read-only, or that the config approves.
 */
export function askBeforeMcpCalls(config: unknown, added: Record<string, object> = {}): object {
  // What the agent's own `args` set outranks the repository's.
  const all = { ...z.record(z.string(), server).parse(added), ...loaded.parse(config).config.mcp_servers };
  const servers = Object.entries(all).map(([name, { tools, ...rest }]) => {
    const asking = Object.entries(tools ?? {}).map(
      ([tool, each]) => [tool, { ...each, approval_mode: 'prompt' }] as const,
    );
    return [
      name,
      withoutNulls({ ...rest, default_tools_approval_mode: 'prompt', tools: Object.fromEntries(asking) }),
    ] as const;
  });
  // The whole table, as an override's key cannot hold a name with a dot.
  return {
    ...FEATURES,
    'apps._default.default_tools_approval_mode': 'prompt',
    mcp_servers: Object.fromEntries(servers),
  };
}

/** TOML has no null. */
function withoutNulls(value: object): unknown {
  return JSON.parse(JSON.stringify(value, (_, each: unknown) => each ?? undefined));
}
