import { CommandError } from '../../base/errors.ts';
import { commandHint, type Invocation } from '../../base/invocation.ts';
import { loadSetup } from '../../config/load.ts';
import { connectToBot, startBackground } from '../client/connect.ts';

/** Prints the link alone on standard output, so that it can be handed to a browser. */
export async function web(invocation: Invocation): Promise<void> {
  const start = async (): Promise<void> => {
    const { config } = loadSetup(invocation.env, invocation.configFile);
    if (!config.web) throw new CommandError(`The live page is off. Add the line "web:" to ${config.file}.`);
    await startBackground(invocation);
    process.stderr.write(
      `No bot was running, so one was started, for local rooms only. ${commandHint(invocation, 'shutdown')} stops it.\n`,
    );
  };
  const { client, status } = await connectToBot(invocation, {}, start);
  const link = await client.link();
  if (link === undefined) {
    throw new CommandError(
      `The running bot listens on no port. Check that ${status.configFile} has the line "web:" and that the port is free, then restart the bot.`,
    );
  }
  process.stdout.write(`${link}\n`);
  process.stderr.write('Whoever has this link can read every room and approve commands on this host.\n');
}
