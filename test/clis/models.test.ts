import { expect, test } from 'vitest';
import { CLIS } from './support/mock-model.ts';
import { startRealWorld } from './support/room.ts';

const MODELS = {
  claude: ['claude-sonnet-4-5', 'claude-opus-4-5'],
  codex: ['gpt-5.1-codex-mini', 'gpt-5.1-codex'],
  gemini: ['gemini-2.5-flash', 'gemini-2.5-pro'],
};

test('/room model switches each CLI to another model, in the same session', async (t) => {
  const agents = Object.fromEntries(CLIS.map((cli) => [cli, { model: MODELS[cli][0], models: MODELS[cli] }]));
  const world = await startRealWorld(t, { agents, room: { mode: 'panel' } });
  const { model } = world;
  for (const cli of CLIS) model.script(cli, { text: `First from ${cli}.` }, { text: `Second from ${cli}.` });
  world.mention('all: the word is pelican');
  for (const cli of CLIS) await world.reply(`First from ${cli}.`);

  for (const cli of CLIS) {
    world.command(`/room model ${MODELS[cli][1]}`);
    await world.post(`switched ${cli} to`);
  }
  world.mention('all: again');
  for (const cli of CLIS) await world.reply(`Second from ${cli}.`);

  for (const cli of CLIS) {
    expect(model.turns(cli).map((turn) => turn.model)).toEqual(MODELS[cli]);
    // A new session would be greeted again, and be told its own reply as a message.
    expect(world.seen(cli).match(/pelican/g)).toHaveLength(1);
    expect(world.seen(cli)).toContain('Roomful: it is your turn');
  }
});
