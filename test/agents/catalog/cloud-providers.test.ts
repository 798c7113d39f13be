import { expect, test } from 'vitest';
import { claudeCloudHosts, codexCloudHosts } from '../../../src/agents/catalog/cloud-providers.ts';
import { agentVariables } from '../../../src/agents/launch/launch.ts';
import { createMask } from '../../../src/base/secrets/mask.ts';
import { writeFiles } from '../../clis/support/home.ts';
import { tempFolder } from '../../support/folders.ts';

const KEYS = {
  AWS_SECRET_ACCESS_KEY: 'aws-0123456789',
  GOOGLE_APPLICATION_CREDENTIALS: '/keys/google.json',
  AZURE_CLIENT_SECRET: 'azure-0123456789',
  AZURE_STORAGE_KEY: 'storage-0123456789',
  CODEX_ACCESS_TOKEN: 'at-0123456789',
  CODE_ASSIST_ENDPOINT: 'https://assist.example.com',
  MISTRAL_API_KEY: 'mistral-0123456789',
  TEAM_ID: 'shop',
  SLACK_BOT_TOKEN: 'chat-0123456789',
};
const [AWS, GOOGLE, AZURE, , CODEX] = Object.keys(KEYS);
const codexConfig = (text: string) => ({ files: { '.codex/config.toml': text } });
const OWN = '[model_providers.own]\nenv_key = "MISTRAL_API_KEY"\nenv_http_headers = { X-Team = "TEAM_ID" }';

test.for<
  [string, { env?: object; own?: Record<string, string>; files?: Record<string, string>; args?: string[] }, string[]]
>([
  ['claude', {}, []],
  ['claude', { env: { CLAUDE_CODE_USE_BEDROCK: '0' } }, []],
  ['claude', { env: { CLAUDE_CODE_USE_BEDROCK: '1' } }, [AWS]],
  ['claude', { env: { CLAUDE_CODE_USE_ANTHROPIC_AWS: '1' } }, [AWS]],
  ['claude', { env: { CLAUDE_CODE_USE_MANTLE: 'true' } }, [AWS]],
  ['claude', { env: { CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD: '1' } }, [GOOGLE]],
  ['claude', { env: { CLAUDE_CODE_USE_FOUNDRY: '1' } }, [AZURE]],
  ['claude', { own: { CLAUDE_CODE_USE_VERTEX: '1' } }, [GOOGLE]],
  ['claude', { files: { '.claude/settings.json': '{"env":{"CLAUDE_CODE_USE_BEDROCK":1}}' } }, [AWS]],
  ['codex', {}, [CODEX]],
  ['codex', codexConfig('not toml ['), [CODEX]],
  ['codex', codexConfig(OWN), [CODEX]],
  ['codex', codexConfig(`model_provider = "own"\n${OWN}`), [CODEX, 'MISTRAL_API_KEY', 'TEAM_ID']],
  ['codex', codexConfig('model_provider = "own"\nmodel_providers.own.env_key = "SLACK_BOT_TOKEN"'), [CODEX]],
  ['codex', codexConfig('profile = "p"\nprofiles.p.model_provider = "amazon-bedrock"'), [AWS, CODEX]],
  ['codex', { args: ['-c', 'model_provider="gcp"'] }, [GOOGLE, CODEX]],
  ['gemini', {}, [GOOGLE, 'CODE_ASSIST_ENDPOINT']],
])('%s with %j inherits %j', ([type, { env, own = {}, files = {}, args = [] }, inherited]) => {
  const HOME = tempFolder();
  writeFiles(HOME, files);
  const agent = { name: type, type, access: 'ask' as const, args, env: own, timeoutMs: 1 };
  expect(Object.keys(agentVariables(agent, { HOME, ...KEYS, ...env })).filter((name) => name in KEYS)).toEqual(
    inherited,
  );
});

test.for([
  ['ANTHROPIC_AWS', { AWS_REGION: 'eu-west-1' }, 'aws-external-anthropic.eu-west-1.api.aws'],
  ['MANTLE', {}, 'bedrock-mantle.us-east-1.api.aws'],
  ['BEDROCK', { ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION: 'us-west-2' }, 'bedrock-runtime.us-west-2.amazonaws.com'],
  ['VERTEX', { CLOUD_ML_REGION: 'eu' }, 'aiplatform.eu.rep.googleapis.com'],
  ['ANTHROPIC_GOOGLE_CLOUD', {}, 'claude.googleapis.com'],
  ['FOUNDRY', { AZURE_TENANT_ID: 'shop' }, 'login.microsoftonline.com'],
] as const)('Claude Code on %s with %j may reach %s', ([cloud, env, host]) => {
  expect(claudeCloudHosts({ [`CLAUDE_CODE_USE_${cloud}`]: '1', ...env })).toContain(host);
});

test("Codex on Bedrock may reach the region of its settings before the environment's", () => {
  expect(codexCloudHosts('amazon-bedrock', { aws: { region: 'eu-west-1' } }, { AWS_REGION: 'us-west-2' })).toEqual([
    'bedrock-mantle.eu-west-1.api.aws',
    'sts.eu-west-1.amazonaws.com',
  ]);
});

test('the logins are masked, also those in a list of headers', () => {
  const ANTHROPIC_CUSTOM_HEADERS = 'X-Team: checkout-team\nProxy-Authorization: Bearer gate-0123456789';
  const GEMINI_CLI_CUSTOM_HEADERS = 'X-Api-Key:head-0123456789,X-Team:checkout-team';
  const mask = createMask([{ ...KEYS, ANTHROPIC_CUSTOM_HEADERS, GEMINI_CLI_CUSTOM_HEADERS }]);
  const words = ['aws', 'azure', 'at', 'gate', 'head'].map((start) => `${start}-0123456789`);
  expect([...words, 'checkout-team'].map(mask)).toEqual([...words.map(() => '[secret]'), 'checkout-team']);
});
