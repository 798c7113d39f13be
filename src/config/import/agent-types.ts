import { CLI_TYPES, catalogRow } from '../../agents/catalog/catalog.ts';
import { didYouMean } from '../value-types.ts';

/** The keys of a config that say how an agent is run. */
export interface RunKeys {
  type: string;
  command?: string[];
  access?: string;
  model?: string;
  base_url?: string;
  api_key_env?: string;
}

/** How another tool's type runs here, and what its user must know or do. */
export interface Mapping {
  keys: RunKeys;
  notes: string[];
}

/** Other tools' names for the CLIs that Roomful has. */
const ALIASES = new Map([
  ['claude-code', 'claude'],
  ['openai-codex', 'codex'],
  ['google-gemini', 'gemini'],
  ['factory', 'droid'],
]);

const IN_THE_SANDBOX =
  'The sandbox hides its login, so give it a key under env, or name its folder under sandbox.read.';

const AMP_MODES = ['low', 'medium', 'high', 'ultra'];

/** The types that have no row in the catalog, and run as `api`, `acp` or `exec`. */
const OTHER_TYPES = new Map<string, (model?: string) => Mapping>([
  ['openrouter', (model) => endpoint('https://openrouter.ai/api/v1', 'OPENROUTER_API_KEY', model)],
  ['requesty', (model) => endpoint('https://router.requesty.ai/v1', 'REQUESTY_API_KEY', model)],
  ['groq', groq],
  ['kimi', kimi],
  ['crush', (model) => program(['crush', 'run', '--quiet'], model)],
  ['continue', (model) => program(['cn', '-p', '--silent'], model)],
]);

/** The CLI type that a name stands for: the type itself, another tool's name for it, or its program. */
export function cliTypeOf(written: string): string | undefined {
  const name = normalized(written);
  return ALIASES.get(name) ?? CLI_TYPES.find((type) => type === name || catalogRow(type).command === name);
}

export function mapType(written: string, model?: string): Mapping | undefined {
  const type = cliTypeOf(written);
  return type ? cli(type, model) : OTHER_TYPES.get(normalized(written))?.(model);
}

/** Completes "left out, because …" for a name that `mapType` does not know. */
export function unknownTypeWords(written: string): string {
  const hint = didYouMean(written, [...CLI_TYPES, ...ALIASES.keys(), ...OTHER_TYPES.keys()]);
  return `Roomful knows no agent type "${written}". ${hint} For any other, add an agent of type acp, exec or api.`;
}

export function endpoint(url: string, variable: string, model?: string): Mapping {
  return {
    keys: { type: 'api', model, base_url: url, api_key_env: variable },
    notes: [`runs as type api, which only talks. Put its key in ${variable}, in the .env beside the config.`],
  };
}

function normalized(name: string): string {
  return name
    .normalize('NFKC')
    .trim()
    .toLowerCase()
    .replace(/[\s_]+/g, '-');
}

/** AgentPipe passes no model to Amp or OpenCode, so its files can name one that they would refuse. */
function cli(type: string, model?: string): Mapping {
  const without = (why: string): Mapping => ({ keys: { type }, notes: [`its model is left out, as ${why}.`] });
  if (model && type === 'amp' && !AMP_MODES.includes(model)) return without(`Amp takes one of ${AMP_MODES.join(', ')}`);
  if (model && type === 'opencode' && !model.includes('/')) return without('OpenCode takes one as provider/id');
  const id = type === 'claude' ? model?.replace(/^(claude-(?:[a-z]+-)?\d)\.(?=\d)/, '$1-') : model;
  return { keys: { type, model: id }, notes: id === model ? [] : [`its model is now ${id}, as Anthropic spells it.`] };
}

/** Groq's CLI has only an interactive screen. The default model is the one that it starts with. */
function groq(model = 'moonshotai/kimi-k2-instruct'): Mapping {
  const { keys, notes } = endpoint('https://api.groq.com/openai/v1', 'GROQ_API_KEY', model);
  return { keys, notes: [`Groq's CLI needs a terminal, so Roomful asks Groq's API for ${model} instead.`, ...notes] };
}

function kimi(model?: string): Mapping {
  return {
    keys: { type: 'acp', command: ['kimi', 'acp'] },
    notes: [
      `runs as type acp. ${IN_THE_SANDBOX}`,
      ...(model ? ["its model is left out. Choose it in Kimi's own settings."] : []),
    ],
  };
}

/** A CLI that reads its prompt from stdin and prints its reply. */
function program(command: string[], model?: string): Mapping {
  return {
    keys: { type: 'exec', command: model ? [...command, '--model', '{model}'] : command, access: 'auto', model },
    notes: [`runs as type exec with access auto, as ${command[0]} cannot ask the room. ${IN_THE_SANDBOX}`],
  };
}
