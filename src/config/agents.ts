import type { AgentConfig } from '../agents/agent.ts';
import { AGENT_TYPES, CLI_TYPES, DEFAULT_TIMEOUT_MS } from '../agents/catalog.ts';
import { ACCESS_LEVELS } from '../router/agent.ts';
import { readPrompt } from './prompt.ts';
import type { FileAgent } from './schema.ts';
import type { Source } from './source.ts';
import { present, suggest } from './values.ts';

/** An agent for which nothing but a name is given. */
export function defaultAgent(name: string): AgentConfig {
  return { name, type: name.toLowerCase(), access: 'ask', args: [], env: {}, timeoutMs: DEFAULT_TIMEOUT_MS };
}

export function resolveAgent(source: Source, name: string, written: FileAgent): AgentConfig {
  const agent = {
    ...defaultAgent(name),
    ...present({
      type: written.type,
      access: written.access,
      model: written.model,
      prompt: readPrompt(source, ['agents', name], written),
      displayName: written.display_name,
      avatar: written.avatar,
      command: written.command?.map((word, index) => (isPath(word, index) ? source.resolve(word) : word)),
      args: written.args,
      env: written.env,
      timeoutMs: written.timeout,
      endMarker: written.end_marker,
    }),
  };
  checkType(source, agent, written);
  return agent;
}

/** The agent runs in its workspace, where `./wrapper.sh` would be another file, and one that agents can write. */
function isPath(word: string, index: number): boolean {
  return index === 0 ? word.includes('/') : /^(?:\.\.?|~)\//.test(word);
}

function checkType(source: Source, { name, type }: AgentConfig, written: FileAgent): void {
  const at = ['agents', name];
  if (!AGENT_TYPES.includes(type)) {
    source.report(at, `needs a type, because its name is not one. ${suggest(name, AGENT_TYPES)}`);
    return;
  }
  if (!CLI_TYPES.includes(type)) {
    if (!written.command) source.report(at, `needs a command, such as [./my-agent], because its type is ${type}.`);
    if (written.model) {
      source.report([...at, 'model'], `has no effect with type ${type}. Pass the command's own flag in args.`);
    }
  }
  if (type === 'exec' && !written.access) {
    source.report(
      at,
      `must state its access (${ACCESS_LEVELS.join(', ')}), because Roomful cannot limit what a command does.`,
    );
  }
  if (type !== 'exec' && written.end_marker)
    source.report([...at, 'end_marker'], 'works only with type exec. Remove it.');
}
