import type { Command } from 'commander';
import type { Invocation } from '../../base/invocation.ts';
import type { SendOptions } from '../commands/send.ts';

const ROOM = "a room's id, a channel's id, or . for this folder's room";

/** The commands by which scripts and other agents take part in rooms. */
export function addMessagingCommands(program: Command, invocation: () => Invocation): void {
  const addWriteCommand = (name: string, to: string): Command =>
    program
      .command(name)
      .argument('[text...]', 'the message (default: standard input; a last - adds it to the text)')
      .requiredOption('--to <agent>', to)
      .option('--room <room>', "a room's id or a channel's id (default: a lasting room for this folder)")
      .option('--from <name>', 'who is writing (default: your user name)');
  addWriteCommand('ask', 'who answers')
    .description("send a message, wait, and print the agent's reply")
    .action(async (words: string[], options: SendOptions) =>
      (await import('../commands/ask.ts')).ask(invocation(), words, options),
    );
  addWriteCommand('send', 'who is woken, or all')
    .description("send a message without waiting, and print the room's id")
    .action(async (words: string[], options: SendOptions) =>
      (await import('../commands/send.ts')).send(invocation(), words, options),
    );
  program
    .command('watch')
    .description('print the history of a room, or of all open ones, and follow it')
    .argument('[room]', ROOM)
    .option('--json', 'one line of JSON for each change')
    .action(async (room: string | undefined, options: { json?: boolean }) =>
      (await import('../commands/watch.ts')).watch(invocation(), room, options),
    );
  program
    .command('end')
    .description('end a room')
    .argument('<room>', ROOM)
    .action(async (room: string) => (await import('../commands/end.ts')).end(invocation(), room));
  program
    .command('shutdown')
    .description('stop the running bot or worker')
    .option('--drain', 'start no new turn, and stop once the running ones have finished')
    .action(async (options: { drain?: boolean }) =>
      (await import('../commands/shutdown.ts')).shutdown(invocation(), options),
    );
  program
    .command('skill')
    .description('teach Claude Code, Codex and other agents to use ask and send')
    .option('--print', 'print the skill and install nothing')
    .action(async (options: { print?: boolean }) =>
      (await import('../commands/skill.ts')).skill(invocation(), options),
    );
  program
    .command('background', { hidden: true })
    .action(async () => (await import('../commands/background.ts')).background(invocation()));
}
