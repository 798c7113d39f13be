import { RequestError } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import type { CatalogRow } from '../../catalog/catalog.ts';

interface ModelControls {
  setOption: (id: string, value: string) => Promise<unknown>;
  /** Opens a session that gets no prompt. */
  newSession: () => Promise<unknown>;
}

/** Puts a session on the agent's model, where no flag has done so. `resumed` is what the agent said of a resumed one. */
export async function chooseModel(
  { modelOption, resumesOldModel }: CatalogRow,
  model: string | undefined,
  resumed: unknown,
  { setOption, newSession }: ModelControls,
): Promise<void> {
  if (!model) return;
  if (modelOption) await setOption(modelOption, model);
  if (!resumesOldModel || !resumed || modelOf(resumed) === model) return;
  await setOption('model', model).catch(async (error: unknown) => {
    // The option takes only a full name. A new session shows which model the flag has matched.
    const matched = error instanceof RequestError && modelOf(await newSession());
    if (!matched) throw error;
    await setOption('model', matched);
  });
}

/** The model that a session has started with, where the agent says so. */
export function modelOf(session: unknown): string | undefined {
  const { models, configOptions } = modelChoice.safeParse(session).data ?? {};
  const option = configOptions?.find(({ category }) => category === 'model')?.currentValue;
  return typeof option === 'string' ? option : models?.currentModelId;
}

const modelChoice = z.object({
  models: z.object({ currentModelId: z.string() }).optional().catch(undefined),
  configOptions: z.array(z.object({ category: z.unknown().optional(), currentValue: z.unknown() })).catch([]),
});
