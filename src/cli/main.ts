#!/usr/bin/env node
import { inspect } from 'node:util';
import { Argument, Command, Option } from 'commander';
import { CommandError, SetupError } from '../base/errors.ts';
import { type Invocation, programName, startedByNpm } from '../base/invocation.ts';
import { readPackageJson } from '../base/package-files.ts';
import { PLATFORM_NAMES, type PlatformName } from '../base/platforms.ts';
import { createMask } from '../base/secrets/mask.ts';
import { escapeTerminal } from '../base/terminal.ts';
import { DeliveryError } from '../platforms/platform.ts';
import { EXPORT_FORMATS, type ExportFormat } from '../router/model/settings.ts';
import type { InitFlags } from './commands/init/init.ts';
import { addAuditCommand } from './options/audit.ts';
import { addMessagingCommands } from './options/messaging.ts';
import { addRunCommand } from './options/run.ts';
import { addUsageCommand } from './options/usage.ts';
import { printError } from './print-error.ts';
import { INTERRUPTED } from './signals.ts';

/** EX_CONFIG, which a service manager can be told not to restart on. */
const SETUP_FAILED = 78;

const { env } = process;
// npm runs its scripts in the package's folder, not where the person is.
if (startedByNpm(env) && env.INIT_CWD) process.chdir(env.INIT_CWD);
const name = programName(env, process.argv[1] ?? '', process.cwd());
const { version, description } = readPackageJson();

const program = new Command('roomful')
  .description(
    `${description}.\nWith no command: start if a token is set, else chat, or demo if there is no agent CLI.`,
  )
  .version(version, '--version', 'print the version')
  .option('-c, --config <file>', 'the config file (default: roomful.yaml in ROOMFUL_HOME, or in ~/.roomful)')
  .helpCommand(true)
  // An unknown flag is quoted with its value, which may be a token.
  .configureOutput({ outputError: (text, write) => write(escapeTerminal(text.replace(/('--[\w-]+)=.*'/s, "$1'"))) })
  .configureHelp({ showGlobalOptions: true })
  .showHelpAfterError(`Run \`${name} --help\` for the commands.`);

const invocation = (): Invocation => ({ env, program: name, configFile: program.opts<{ config?: string }>().config });

// Each command is loaded when it is asked for, so that none pays for another's libraries.
program
  .command('start')
  .description('run the bot')
  .action(async () => (await import('./commands/start.ts')).start(invocation()));
program
  .command('chat')
  .description('open a room in this terminal')
  .option('--room <room>', 'join a room that exists, and leave it open afterwards')
  .addOption(new Option('--branch <name>', 'a branch of the remote to work on and push to').conflicts(['pr', 'room']))
  .addOption(new Option('--pr <number>', 'a pull request to work on, by its number or address').conflicts('room'))
  .action(async (options: { room?: string; branch?: string; pr?: string }) =>
    (await import('./commands/chat.ts')).chat(invocation(), options),
  );
program
  .command('demo')
  .description('watch two scripted agents in a terminal room')
  .option('--web', 'watch them on the live page instead')
  .action(async ({ web }: { web?: boolean }) =>
    web
      ? (await import('./commands/demo/web.ts')).demoWeb(invocation())
      : (await import('./commands/demo/terminal.ts')).demo(invocation()),
  );
program
  .command('web')
  .description('print a link that opens the live page')
  .action(async () => (await import('./commands/web.ts')).web(invocation()));
program
  .command('init')
  .description('set Roomful up: find the agent CLIs, connect Slack or Discord, and write the config')
  .option('-y, --yes', 'ask nothing; tokens come from the environment or the .env')
  .addOption(new Option('--platform <name>', 'the chat to connect').choices([...PLATFORM_NAMES, 'none']))
  .option('--workspace <folder>', 'the repository that agents work in')
  .option('--worktree', 'give each room a git worktree of its own, which is the default for a repository')
  .option('--no-worktree', 'let agents work in the checkout itself')
  .option('--trust', "load the repository's own skills, hooks and MCP servers")
  .option('--agents <types>', 'the CLIs to seat, such as claude,codex')
  .option('--allow <ids>', 'who may use the bot, such as U012ABCDEF')
  .option('--force', 'replace the config, keeping a copy, and tokens in the .env')
  .action(async (flags: InitFlags) => {
    if (!(await (await import('./commands/init/init.ts')).init(invocation(), flags))) process.exitCode = INTERRUPTED;
  });
program
  .command('login')
  .description("give an agent a login of its own, for the sandbox, which hides the user's")
  .argument('<agent>', 'its name in the config, or a CLI such as claude')
  .argument('[args...]', "for the CLI's own login, after --")
  .action(async (agent: string, args: string[]) =>
    (await import('./commands/login.ts')).login(invocation(), agent, args),
  );
program
  .command('doctor')
  .description('check the config, the agent CLIs, the tokens and the workspaces')
  .option('--json', 'print the result as JSON')
  .option('--worker', 'check this host as a worker, which needs no token')
  .addOption(
    new Option(
      '--live <channel>',
      "try the bot's calls in a Slack or Discord channel, given by link, id or name",
    ).conflicts('worker'),
  )
  .action(async (flags: { json?: boolean; worker?: boolean; live?: string }) => {
    if (flags.live !== undefined) {
      const { doctorLive } = await import('./commands/doctor/live/live.ts');
      const result = await doctorLive(invocation(), flags.live, flags.json);
      process.exitCode = { passed: 0, failed: SETUP_FAILED, interrupted: INTERRUPTED }[result];
    } else if (!(await (await import('./commands/doctor/doctor.ts')).doctor(invocation(), flags)))
      process.exitCode = SETUP_FAILED;
  });
program
  .command('import')
  .description('print a config for an AgentPipe file or an Agent Chatter team')
  .argument('<file>', 'the YAML or JSON file')
  .action(async (file: string) => (await import('./commands/import.ts')).importFile(invocation(), file));
program
  .command('manifest')
  .description('print the Slack app manifest or the Discord invite link, with the set-up steps')
  .addArgument(new Argument('[platform]', 'the chat platform').choices(PLATFORM_NAMES).default('slack'))
  .action(async (platform: PlatformName) => (await import('./commands/manifest.ts')).manifest(invocation(), platform));
program
  .command('rooms')
  .description('list the open and the latest rooms, or find rooms by words')
  .argument('[words...]', "what a room's topic, people, branch, id or messages must hold")
  .option('--all', 'list every room')
  .action(async (words: string[], options: { all?: boolean }) =>
    (await import('./commands/reports/rooms.ts')).rooms(invocation(), words.join(' '), options),
  );
program
  .command('export')
  .description("print a room's transcript")
  .argument('<room>', 'its id, as `rooms` lists it')
  .addOption(new Option('--format <format>', 'the kind of file').choices(EXPORT_FORMATS).default('md'))
  .action(async (room: string, { format }: { format: ExportFormat }) =>
    (await import('./commands/reports/export.ts')).exportRoom(invocation(), room, format),
  );
program
  .command('takeover')
  .description("pause a room, and open an agent's own CLI on its session in this terminal")
  .argument('<room>', 'its id, as `rooms` lists it')
  .argument('[agent]', 'its name in the room (default: the last speaker)')
  .action(async (room: string, agent?: string) => {
    process.exitCode = await (await import('./commands/takeover/takeover.ts')).takeover(invocation(), room, agent);
  });
program
  .command('worker')
  .description('run turns for a bot on another host')
  .requiredOption('--name <name>', 'what rooms know it by; keep it across restarts')
  .action(async (options: { name: string }) => (await import('./commands/worker.ts')).worker(invocation(), options));
program
  .command('backup')
  .description('copy the rooms and their files to a new folder, also beside a running bot')
  .argument('<folder>', 'a folder that is empty or does not exist yet')
  .action(async (folder: string) => (await import('./commands/backup.ts')).backup(invocation(), folder));
program
  .command('migrate')
  .description("copy the home folder's rooms to a Redis, and verify the copy")
  .requiredOption('--to <url>', 'such as redis://host:6379')
  .action(async (options: { to: string }) => (await import('./commands/migrate.ts')).migrate(invocation(), options));
addUsageCommand(program, invocation);
addAuditCommand(program, invocation);
addRunCommand(program, invocation);
addMessagingCommands(program, invocation);
program
  .command('health')
  .description('exit with 0 if the running bot is connected and can write its store')
  .action(async () => (await import('./commands/health.ts')).health(invocation()));
program.allowExcessArguments().action(async () => {
  const [word] = program.args;
  if (word !== undefined) program.error(`error: unknown command '${word}'`);
  await (await import('./commands/default.ts')).defaultCommand(invocation());
});

// A reader that has gone away, as after `| head`, is no reason to crash.
process.stdout.on('error', () => {});
try {
  await program.parseAsync();
} catch (error) {
  const expected = error instanceof SetupError || error instanceof CommandError || error instanceof DeliveryError;
  printError(createMask([env])(expected ? error.message : inspect(error)));
  process.exitCode = error instanceof SetupError ? SETUP_FAILED : 1;
}
// Everything is closed, but an open pipe on standard input or a library's timer would keep Node alive.
await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
process.exit();
