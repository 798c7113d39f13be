import { writeFiles } from './home.ts';
import { OTHERS_BIN } from './install-others.js';

/** What the agent's `model` must be for the CLI to find the mock. */
export const MODELS = {
  qwen: 'chosen-model',
  opencode: 'mock/chosen-model',
  copilot: 'chosen-model',
  omp: 'mock/chosen-model',
  droid: 'custom:chosen-1',
  pi: 'mock/chosen-model',
};

/** Like `cliEnvironment`, for one of the other CLIs. Each knows two models, so that a test can tell if one was chosen. */
export function otherEnvironment(cli: string, home: string, modelUrl: string): Record<string, string> {
  const { files = {}, env = {} } = settingsOf(`${modelUrl}/${cli}/v1`, modelUrl)[cli];
  writeFiles(home, Object.fromEntries(Object.entries(files).map(([name, value]) => [name, JSON.stringify(value)])));
  return { PATH: `${OTHERS_BIN}:/usr/bin:/bin`, HOME: home, ...env };
}

function settingsOf(baseUrl: string, origin: string) {
  const apiKey = 'dummy-key';
  const models = [{ id: 'default-model' }, { id: 'chosen-model' }];
  const piModels = { providers: { mock: { baseUrl, api: 'openai-completions', apiKey, models } } };
  const provider = {
    npm: '@ai-sdk/openai-compatible',
    options: { baseURL: baseUrl, apiKey },
    models: { 'default-model': {}, 'chosen-model': {} },
  };
  const customModels = ['default', 'chosen'].map((displayName) => ({
    model: `${displayName}-model`,
    displayName,
    baseUrl,
    apiKey,
    provider: 'generic-chat-completion-api',
  }));
  return {
    qwen: {
      files: {
        '.qwen/settings.json': {
          privacy: { usageStatisticsEnabled: false },
        },
      },
      env: { OPENAI_API_KEY: apiKey, OPENAI_BASE_URL: baseUrl, OPENAI_MODEL: 'default-model' },
    },
    opencode: {
      files: { '.config/opencode/opencode.json': { model: 'mock/default-model', provider: { mock: provider } } },
      env: { OPENCODE_DISABLE_MODELS_FETCH: '1' },
    },
    copilot: { env: { COPILOT_OFFLINE: 'true', COPILOT_PROVIDER_BASE_URL: baseUrl, COPILOT_MODEL: 'default-model' } },
    omp: { files: { '.omp/agent/models.yml': piModels } },
    droid: {
      files: { '.factory/settings.json': { customModels } },
      env: { FACTORY_API_KEY: apiKey, FACTORY_API_BASE_URL: origin },
    },
    pi: { files: { '.pi/agent/models.json': piModels }, env: { PI_OFFLINE: '1' } },
  };
}
