import type { AgentConfig } from '../agents/agent.ts';
import {
  AGENT_TYPES,
  CLI_TYPES,
  catalogRow,
  DEFAULT_TIMEOUT_MS,
  needsModel,
  supportedAccess,
} from '../agents/catalog/catalog.ts';
import { templateProblem } from '../agents/drivers/exec/command-template.ts';
import { ACCESS_LEVELS, type AgentProfile, type Price } from '../router/model/agent.ts';
import { readPrompt } from './prompt.ts';
import type { FileAgent } from './schema.ts';
import { didYouMean, withoutNullish } from './value-types.ts';
import type { YamlFile } from './yaml-file.ts';

const LEVELS = ACCESS_LEVELS.join(', ');

/** An agent for which nothing but a name is given. */
export function defaultAgent(name: string): AgentConfig {
  return { name, type: name.toLowerCase(), access: 'ask', args: [], env: {}, timeoutMs: DEFAULT_TIMEOUT_MS };
}

export function resolveAgent(yaml: YamlFile, name: string, written: FileAgent, withPlugins: boolean): AgentConfig {
  const agent = {
    ...defaultAgent(name),
    ...withoutNullish({
      type: written.type,
      access: written.access,
      sandbox: written.sandbox,
      model: written.model,
      models: modelsOf(written),
      prompt: readPrompt(yaml, ['agents', name], written),
      displayName: written.display_name,
      avatar: written.avatar,
      command: written.command?.map((word, index) => (isPath(word, index) ? yaml.resolve(word) : word)),
      args: written.args,
      env: written.env,
      timeoutMs: written.timeout,
      endMarker: written.end_marker,
      announcement: written.announcement?.trim() || undefined,
      price: resolvePrice(yaml, name, written),
      rateLimit: resolveRateLimit(yaml, name, written),
      fallback: written.fallback,
      baseUrl: written.base_url,
      apiKeyEnv: written.api_key_env,
      temperature: written.temperature,
      maxTokens: written.max_tokens,
    }),
  };
  checkType(yaml, agent, written, withPlugins);
  return agent;
}

/**
 * Whether a word of a command is resolved from the config's folder. The agent runs in its workspace, where
 * `./wrapper.sh` would be another file, and one that agents can write.
 */
function isPath(word: string, index: number): boolean {
  return index === 0 ? word.includes('/') : /^(?:\.\.?|~)\//.test(word);
}

/** A room can always go back to the agent's own model. */
function modelsOf({ model, models }: FileAgent): string[] | undefined {
  return models?.length ? [...new Set([...(model ? [model] : []), ...models])] : undefined;
}

function resolvePrice(yaml: YamlFile, name: string, { price }: FileAgent): Price | undefined {
  if (!price) return undefined;
  // Without a price of their own, cached tokens are better counted too high than as free.
  const { input, output, cached = input } = withoutNullish(price);
  if (input !== undefined && cached !== undefined && output !== undefined) return { input, cached, output };
  yaml.report(['agents', name, 'price'], 'needs input and output, as in { input: 1.25, cached: 0.125, output: 10 }.');
  return undefined;
}

function resolveRateLimit(yaml: YamlFile, name: string, { rate_limit }: FileAgent): AgentProfile['rateLimit'] {
  if (!rate_limit) return undefined;
  const { turns, per = 60_000, burst = 1 } = withoutNullish(rate_limit);
  if (turns) return { everyMs: per / turns, burst };
  yaml.report(['agents', name, 'rate_limit'], 'needs turns, as in { turns: 10, per: 1m, burst: 3 }.');
  return undefined;
}

function checkType(yaml: YamlFile, agent: AgentConfig, written: FileAgent, withPlugins: boolean): void {
  const { name, type, access } = agent;
  const at = ['agents', name];
  const isPluginType = !AGENT_TYPES.includes(type);
  // Whether a plugin really adds the type is checked once they are loaded.
  if (isPluginType && !(withPlugins && written.access)) {
    const hint = `${didYouMean(written.type ?? name, AGENT_TYPES)}${withPlugins ? ` If a plugin adds it, state the agent's access (${LEVELS}).` : ''}`;
    if (written.type) yaml.report([...at, 'type'], `cannot be ${JSON.stringify(type)}. ${hint}`);
    else yaml.report(at, `needs a type, because its name is not one. ${hint}`);
    return;
  }
  const refuse = (keys: (keyof FileAgent)[], why: string): void => {
    for (const key of keys) if (key in withoutNullish(written)) yaml.report([...at, key], why);
  };
  if (type !== 'exec') refuse(['end_marker'], 'works only with type exec. Remove it.');
  if (type === 'api') {
    refuse(['command', 'args', 'sandbox'], 'has no effect with type api, which starts no program. Remove it.');
    if (!written.model) yaml.report(at, 'needs a model, because its type is api.');
    return;
  }
  refuse(['base_url', 'api_key_env', 'temperature', 'max_tokens'], 'works only with type api. Remove it.');
  const unconfined = isPluginType ? "a plugin's driver" : access === 'full' && 'access full';
  if (written.sandbox && unconfined) refuse(['sandbox'], `cannot be true, as ${unconfined} never has one. Remove it.`);
  if (isPluginType)
    return refuse(['command', 'args'], "has no effect with a plugin's type. Give the driver its settings in env.");
  if (needsModel(type) && !written.model) yaml.report(at, `needs a model, because its type is ${type}.`);
  if (!supportedAccess(type, access))
    yaml.report(at, `needs access: auto or full, because ${type} changes files without asking.`);
  const { modelFlag } = catalogRow(type);
  if (modelFlag && [...(agent.command ?? []), ...agent.args].some((word) => word.split('=')[0] === modelFlag))
    refuse(['models'], `has no effect while command or args holds ${modelFlag}. Set model in place of that.`);
  if (CLI_TYPES.includes(type)) return;

  if (!written.command) yaml.report(at, `needs a command, such as [./my-agent], because its type is ${type}.`);
  if (type !== 'exec')
    return refuse(['model', 'models'], `has no effect with type ${type}. Pass the command's own flag in args.`);
  const words = [...(written.command ?? []), ...(written.args ?? [])];
  const problem = templateProblem(words);
  if (problem) yaml.report(at, problem);
  else if (!words.includes('{model}')) {
    refuse(['model', 'models'], 'has no effect with type exec unless command or args holds "{model}".');
  } else if (!written.model) yaml.report(at, 'needs a model, because its command holds {model}.');
  if (!written.access)
    yaml.report(at, `must state its access (${LEVELS}), because a command cannot ask before it acts.`);
}
