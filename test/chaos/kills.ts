import { setTimeout as delay } from 'node:timers/promises';
import { until } from '../support/wait.ts';
import { Dice } from './dice.ts';
import { repliesIn, type Script } from './script.ts';
import { AGENTS, type Stage } from './stage.ts';

/** A moment that has not come by then is passed over, and the bot is killed where it is. */
const MOMENT_MS = 6000;
export const PATIENCE_MS = 180_000;

const MOMENTS = [
  'during start-up',
  'during recovery',
  'at a store write',
  'as a message arrives',
  'during a turn',
  'as a reply is posted',
  'at a store write',
  'as a reply is posted',
  'as a post is sent',
  'at a random time',
];

/** Starts the bot and kills it, again and again. Returns what went wrong with the bot's own process. */
export async function killRepeatedly(stage: Stage, script: Script, seed: number, kills: number, startMs: number) {
  const dice = new Dice(seed, 'kills');
  const problems: string[] = [];
  const prompts = () => Object.keys(AGENTS).reduce((sum, name) => sum + stage.clis.prompts(name).length, 0);
  const posts = () => stage.chats.reduce((sum, chat) => sum + chat.calls('post').length, 0);
  const replies = () => script.venues.reduce((sum, venue) => sum + repliesIn(venue).length, 0);

  for (let kill = 1; kill <= kills; kill++) {
    // Everything is drawn first, so that the schedule does not depend on timing.
    const moment = dice.pick(MOMENTS);
    const tripwire = { write: dice.between(1, 30), after: dice.oneIn(2) };
    const [share, speaksWhileDown] = [dice.between(0, 1000) / 1000, dice.oneIn(2)];
    const silenced = kill % 20 === 3 ? stage.chats[((kill - 3) / 20 + seed) % 2] : undefined;
    // A message that waits through three sleeps would be too old to run, so they are well apart.
    const sleeps = kill % 10 === 6 ? { counted: dice.oneIn(2), killedOnWaking: kill % 20 === 16 } : undefined;
    const scripted = silenced !== undefined || sleeps !== undefined;
    script.maybeStep();
    script.feedAgents();
    if (speaksWhileDown) script.speak();
    script.answerQuestions();

    const began = Date.now();
    const life = stage.start(moment === 'at a store write' && !scripted ? tripwire : undefined);
    const over = () => life.end !== undefined;
    const reach = async (look: () => boolean, ms = MOMENT_MS) => {
      const deadline = Date.now() + ms;
      while (!over() && !look() && Date.now() < deadline) await delay(4);
      return look();
    };
    const grows = (count: () => number) => {
      const before = count();
      return reach(() => count() > before);
    };

    let reached = true;
    if (moment === 'during start-up' && !scripted) await reach(life.ready, (0.3 + 0.7 * share) * startMs);
    else {
      if (await reach(life.ready, PATIENCE_MS)) startMs = Date.now() - began;
      else if (!over()) problems.push(`Start ${kill} did not connect:\n${life.output()}`);
      if (silenced) {
        const connections = silenced.connections();
        silenced.silenceSocket();
        script.speak(script.attended.find(({ chat }) => chat === silenced));
        script.count('silent sockets');
        if (!(await reach(() => silenced.connections() > connections, PATIENCE_MS)))
          problems.push(`A silent socket on ${silenced.platform} was not noticed`);
      }
      if (sleeps) {
        const connections = stage.chats.map((chat) => chat.connections());
        script.sleep(life.child, sleeps.counted);
        const isBack = () => stage.chats.every((chat, index) => chat.connections() > connections[index]);
        if (!sleeps.killedOnWaking && !(await reach(isBack, PATIENCE_MS)))
          problems.push('A socket that died in a sleep was not noticed');
      }
      if (sleeps?.killedOnWaking || (moment === 'during recovery' && !scripted)) await delay(share * 150);
      else {
        script.maybeStep();
        script.maybeDelete();
        script.disturb();
        script.maybeEnd();
        script.speak();
        script.answerQuestions();
        script.maybeKick();
        if (scripted || moment === 'at a random time') await delay(share * 4000);
        else if (moment === 'at a store write') reached = await reach(over);
        else if (moment === 'as a message arrives') await delay(share * 30);
        else if (moment === 'as a post is sent') reached = await grows(posts);
        else if (moment === 'as a reply is posted') reached = await grows(replies);
        else reached = await grows(prompts).finally(() => delay(share * 200));
      }
    }

    life.child.kill('SIGKILL');
    await life.exited;
    if (life.end !== 'SIGKILL') problems.push(`Start ${kill} exited with ${life.end}:\n${life.output().slice(-2000)}`);
    script.count(`kills ${reached && !scripted ? moment : 'at a random time'}`);
    await until(() => stage.chats.every((chat) => chat.sockets() === 0));
    if (kill % 20 === 0) console.log(`${kill} of ${kills} kills`);
  }
  return problems;
}
