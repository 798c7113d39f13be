// The clouds through which the main CLIs can reach a model: the variables that each needs, and its hosts.
import { join } from 'node:path';
import { parse } from 'smol-toml';
import { z } from 'zod';
import { userHome } from '../../base/paths.ts';
import { readRegularFile } from '../../base/read-file.ts';
import { variablesMatching } from '../../process/environment.ts';

type Variables = Record<string, string | undefined>;

const AWS = /^AWS_/;
const GOOGLE =
  /^(?:CLOUD_ML_REGION$|VERTEX_REGION_|GOOGLE_APPLICATION_CREDENTIALS$|GOOGLE_CLOUD_(?:(?:QUOTA_)?PROJECT|LOCATION)$|GCLOUD_PROJECT$|CLOUDSDK_CONFIG$)/;
/** Only the identity. Azure's other variables hold the keys of other services. */
const AZURE =
  /^AZURE_(?:CLIENT_|(?:TENANT_ID|AUTHORITY_HOST|FEDERATED_TOKEN_FILE|TOKEN_CREDENTIALS|CONFIG_DIR|USERNAME|PASSWORD|ADDITIONALLY_ALLOWED_TENANTS)$)/;
const GOOGLE_LOGIN = ['oauth2.googleapis.com', 'sts.googleapis.com'];

/** By the end of the switch's name, as in `CLAUDE_CODE_USE_BEDROCK`. */
const CLAUDE_CLOUDS: Record<string, { variables: RegExp; hosts: (env: Variables) => string[] }> = {
  BEDROCK: {
    variables: AWS,
    hosts: (env) =>
      [awsRegion(env), env.ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION].flatMap((region) =>
        region ? ['bedrock-runtime', 'bedrock', 'sts'].map((service) => `${service}.${region}.amazonaws.com`) : [],
      ),
  },
  MANTLE: { variables: AWS, hosts: (env) => awsHosts('bedrock-mantle.REGION.api.aws', awsRegion(env)) },
  ANTHROPIC_AWS: { variables: AWS, hosts: (env) => awsHosts('aws-external-anthropic.REGION.api.aws', awsRegion(env)) },
  VERTEX: {
    variables: GOOGLE,
    hosts: (env) => {
      const regions = Object.values(variablesMatching(env, [/^(?:CLOUD_ML_REGION$|VERTEX_REGION_)/]));
      return [...GOOGLE_LOGIN, ...['global', 'us-east5', ...regions].map(vertexHost)];
    },
  },
  ANTHROPIC_GOOGLE_CLOUD: { variables: GOOGLE, hosts: () => [...GOOGLE_LOGIN, 'claude.googleapis.com'] },
  FOUNDRY: {
    variables: AZURE,
    hosts: ({ ANTHROPIC_FOUNDRY_RESOURCE: resource, AZURE_TENANT_ID: tenant }) => [
      ...(resource ? [`${resource}.services.ai.azure.com`] : []),
      ...(tenant ? ['login.microsoftonline.com'] : []),
    ],
  },
};

const claudeSettings = z.object({ env: z.record(z.string(), z.coerce.string()) });

/** The variables of the clouds that Claude Code is switched to, in its environment or in the user's settings. */
export function claudeCloudVariables(env: Variables): RegExp[] {
  const file = join(env.CLAUDE_CONFIG_DIR || join(userHome(env), '.claude'), 'settings.json');
  return claudeClouds({ ...env, ...readIfValid(file, JSON.parse, claudeSettings)?.env }).map((each) => each.variables);
}

/** The hosts of those clouds, or `undefined` if Claude Code uses none. */
export function claudeCloudHosts(env: Variables): string[] | undefined {
  const clouds = claudeClouds(env);
  return clouds.length > 0 ? clouds.flatMap(({ hosts }) => hosts(env)) : undefined;
}

function claudeClouds(env: Variables): (typeof CLAUDE_CLOUDS)[string][] {
  const isOn = (name: string): boolean => /^(?:1|true|yes|on)$/i.test(env[`CLAUDE_CODE_USE_${name}`]?.trim() ?? '');
  return Object.entries(CLAUDE_CLOUDS).flatMap(([name, cloud]) => (isOn(name) ? [cloud] : []));
}

const codexProvider = z.object({
  env_key: z.string().optional(),
  env_http_headers: z.record(z.string(), z.string()).optional(),
  aws: z.object({ region: z.string().optional() }).optional(),
});
const codexChoice = z.object({ model_provider: z.string().optional() });
const codexConfig = codexChoice.extend({
  profile: z.string().optional(),
  profiles: z.record(z.string(), codexChoice).optional(),
  model_providers: z.record(z.string(), codexProvider).optional(),
});

const CODEX_BEDROCK_HOSTS = new Map([
  ['amazon-bedrock', 'bedrock-mantle.REGION.api.aws'],
  ['amazon-bedrock-runtime', 'bedrock-runtime.REGION.amazonaws.com'],
]);

/** The variables that the provider chosen in the user's `config.toml`, or by `-c`, reads. */
export function codexProviderVariables(env: Variables, args: readonly string[]): RegExp[] {
  const file = join(env.CODEX_HOME || join(userHome(env), '.codex'), 'config.toml');
  const config = readIfValid(file, parse, codexConfig) ?? {};
  const profile = config.profiles?.[codexOverride(args, 'profile') ?? config.profile ?? ''];
  const name = codexOverride(args, 'model_provider') ?? profile?.model_provider ?? config.model_provider ?? 'openai';
  const own = config.model_providers?.[name];
  const key = codexOverride(args, `model_providers.${name}.env_key`) ?? own?.env_key;
  const named = [key, ...Object.values(own?.env_http_headers ?? {})].filter((each) => each && /^\w+$/.test(each));
  return [
    ...named.map((each) => new RegExp(`^${each}$`)),
    ...(CODEX_BEDROCK_HOSTS.has(name) || own?.aws ? [AWS] : []),
    ...(name === 'gcp' ? [GOOGLE] : []),
  ];
}

/** The hosts of Codex's built-in cloud providers. `settings` is the provider's table in `config.toml`. */
export function codexCloudHosts(provider: string, settings: unknown, env: Variables): string[] {
  if (provider === 'gcp') return [...GOOGLE_LOGIN, vertexHost('global')];
  const host = CODEX_BEDROCK_HOSTS.get(provider);
  return host ? awsHosts(host, codexProvider.safeParse(settings).data?.aws?.region ?? awsRegion(env)) : [];
}

/** The value that Codex's arguments give a key of its config. */
export function codexOverride(args: readonly string[], key: string): string | undefined {
  const pairs = args.map((arg) => /^(?:--config=)?([\w.-]+) ?= ?["']?([^"']+)/.exec(arg));
  return pairs.findLast((pair) => pair?.[1] === key)?.[2];
}

/** The part of Vertex AI's host that comes before `.googleapis.com`. */
export function vertexService(location: string): string {
  if (location === 'global') return 'aiplatform';
  return /^(?:us|eu)$/.test(location) ? `aiplatform.${location}.rep` : `${location}-aiplatform`;
}

function vertexHost(location: string): string {
  return `${vertexService(location)}.googleapis.com`;
}

function awsRegion(env: Variables): string {
  return env.AWS_REGION || env.AWS_DEFAULT_REGION || 'us-east-1';
}

function awsHosts(model: string, region: string): string[] {
  return [model.replace('REGION', region), `sts.${region}.amazonaws.com`];
}

/** A file that cannot be parsed is reported when the CLI is set up from it. */
function readIfValid<T>(file: string, read: (text: string) => unknown, schema: z.ZodType<T>): T | undefined {
  try {
    return schema.safeParse(read(readRegularFile(file) ?? '')).data;
  } catch {
    return undefined;
  }
}
