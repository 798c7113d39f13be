// A driver: an agent that calls no model, and lists the notes left in the room's git repository.
//   agents:
//     todos: { access: read-only, env: { WORD: FIXME } }
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';

/** @type {import('roomful').Plugin} */
export default {
  drivers: {
    async *todos({ cwd, env, signal }) {
      const word = env.WORD ?? 'TODO';
      yield `Files that hold ${word}, and how often:\n`;
      // The bot's environment may hold chat tokens, and the repository's config can name a command.
      const git = spawn('git', ['-c', 'core.fsmonitor=', 'grep', '-IcwF', '-e', word], {
        cwd,
        signal,
        env: { PATH: process.env.PATH },
      });
      const [found, problem, [code]] = await Promise.all([text(git.stdout), text(git.stderr), once(git, 'close')]);
      if (code > 1) throw new Error(problem);
      yield found ? `\`\`\`\n${found}\`\`\`` : 'None.';
    },
  },
};
