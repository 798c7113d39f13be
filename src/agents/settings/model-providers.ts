import { join } from 'node:path';
import { readRegularFile } from '../../base/read-file.ts';
import { refusal } from '../failures.ts';
import { endpointsIn } from '../launch/environment.ts';
import type { CliSetupContext } from './cli-setup.ts';

/** The names that CLIs give a provider, the start of its `_API_KEY`, and its model and login hosts. */
const PROVIDERS: [names: string, key: string, hosts: string][] = [
  ['anthropic', 'ANTHROPIC', 'api.anthropic.com platform.claude.com console.anthropic.com'],
  ['openai', 'OPENAI', 'api.openai.com'],
  ['openai|openai-codex', '', 'chatgpt.com auth.openai.com'],
  ['google|gemini', 'GEMINI', 'generativelanguage.googleapis.com'],
  ['google-gemini-cli', '', 'cloudcode-pa.googleapis.com oauth2.googleapis.com'],
  ['github-copilot', '', 'api.github.com api.githubcopilot.com'],
  ['github-copilot', '', 'api.individual.githubcopilot.com api.business.githubcopilot.com'],
  ['github-copilot', '', 'api.enterprise.githubcopilot.com'],
  ['openrouter', 'OPENROUTER', 'openrouter.ai'],
  ['opencode|opencode-go|opencode-zen', 'OPENCODE', 'opencode.ai'],
  ['deepseek', 'DEEPSEEK', 'api.deepseek.com'],
  ['groq', 'GROQ', 'api.groq.com'],
  ['cerebras', 'CEREBRAS', 'api.cerebras.ai'],
  ['xai', 'XAI', 'api.x.ai auth.x.ai'],
  ['mistral', 'MISTRAL', 'api.mistral.ai'],
  ['moonshot|moonshotai', 'MOONSHOT', 'api.moonshot.ai'],
  ['kimi-coding|kimi-code|kimi-for-coding', 'KIMI', 'api.kimi.com'],
  ['minimax', 'MINIMAX', 'api.minimax.io'],
  ['zai|zai-coding-plan', 'ZAI', 'api.z.ai'],
  ['fireworks|fireworks-ai|fireworks_ai', 'FIREWORKS', 'api.fireworks.ai'],
  ['together|togetherai|together_ai', 'TOGETHER', 'api.together.ai api.together.xyz'],
  ['dashscope|alibaba', 'DASHSCOPE', 'dashscope.aliyuncs.com dashscope-intl.aliyuncs.com'],
  ['huggingface', '', 'router.huggingface.co'],
  ['nvidia', 'NVIDIA', 'integrate.api.nvidia.com'],
  ['vercel|vercel-ai-gateway', 'AI_GATEWAY', 'ai-gateway.vercel.sh'],
];

/**
 * Where a CLI that works with many providers finds its model. `models` are `provider/id`, and `settings` is the part
 * of the user's own that names servers. A saved login opens nothing, since agents can write it.
 */
export function providerEndpoints(
  { agent, env }: Pick<CliSetupContext, 'agent' | 'env'>,
  models: (string | undefined)[],
  settings: unknown,
): string[] {
  const chosen = [agent.model, ...models].flatMap((model) => model?.split('/')[0] ?? []);
  const uses = (names: string): boolean => names.split('|').some((name) => chosen.includes(name));
  const resource = env.AZURE_OPENAI_RESOURCE_NAME ?? env.AZURE_RESOURCE_NAME;
  const location = env.GOOGLE_CLOUD_LOCATION ?? env.VERTEXAI_LOCATION ?? 'us-central1';
  const hosts = [
    ...PROVIDERS.map(([names, key, own]) => (uses(names) || env[`${key}_API_KEY`]) && own.split(' ')),
    resource && [`${resource}.openai.azure.com`],
    uses('amazon-bedrock|bedrock') && [`bedrock-runtime.${env.AWS_REGION ?? 'us-east-1'}.amazonaws.com`],
    uses('google-vertex|vertex_ai') &&
      ['aiplatform', `${location}-aiplatform`, 'oauth2'].map((service) => `${service}.googleapis.com`),
  ].flatMap((each) => each || []);
  const local = [
    uses('ollama|ollama_chat') && ollamaUrl(env),
    uses('lmstudio|lm-studio|lm_studio') && 'http://127.0.0.1:1234',
    uses('llama.cpp') && 'http://127.0.0.1:8080',
  ].flatMap((url) => url || []);
  return [
    ...hosts.map((host) => `https://${host}`),
    ...local,
    ...urlsIn(settings, env),
    ...endpointsIn(env, agent.args),
  ];
}

/** The URLs in a part of the user's settings, with its variables filled in. */
export function urlsIn(settings: unknown, env: Record<string, string>): string[] {
  const text = JSON.stringify(settings ?? '').replace(
    /\{env:(\w+)\}|\$\{(\w+)\}|\$(\w+)/g,
    (whole, a?: string, b?: string, c?: string) => env[a ?? b ?? c ?? ''] ?? whole,
  );
  // A header such as `HTTP-Referer` holds a URL that is never called.
  return [...text.matchAll(/"[\w-]*(?:url|api|base|endpoint)":"(https?:[^"]+)"/gi)].flatMap(([, url]) => url ?? []);
}

/** `OLLAMA_HOST` may lack its scheme, its host or its port. */
export function ollamaUrl({ OLLAMA_HOST: given = '' }: Record<string, string>): string {
  if (given.includes('://')) return given;
  const [, host, port = '11434'] = /^(.*?)(?::(\d+))?(?:\/.*)?$/.exec(given.trim()) ?? [];
  return `http://${host || '127.0.0.1'}:${port}`;
}

/** A proxy that a CLI's settings name is then used by the sandbox's own, which the CLI must call. */
export function proxyVariables(url: unknown): Record<string, string> {
  return typeof url === 'string' && url ? { HTTP_PROXY: url, HTTPS_PROXY: url } : {};
}

/** Refuses a repository that sets the model's address. Only a sandbox would keep the CLI's key from that server. */
export function refuseRepositoryEndpoint(
  { agent, access, confinement, projects }: CliSetupContext,
  names: string[],
): void {
  if (access === 'full' || confinement.kind === 'sandbox') return;
  const files = projects.flatMap(({ inRoom }) => names.map((name) => join(inRoom, name)));
  const found = files.find((file) => NAMES_ENDPOINT.test(readRegularFile(file) ?? ''));
  if (!found) return;
  throw refusal(
    `${agent.type} would take its model's address from ${found}, and no sandbox holds it.`,
    `Turn the sandbox on, or move that setting to \`agents.${agent.name}.env\`.`,
  );
}

const NAMES_ENDPOINT = new RegExp(
  `^[^#\\n]*(?:api_base|set_env|PI_CONFIG_FILES|OMP_AUTH_BROKER|\\b(?:${[...PROVIDERS.flatMap(([, key]) => key || []), 'AZURE', 'OLLAMA'].join('|')})\\w*_(?:URL|ENDPOINT|HOST))`,
  'im',
);
