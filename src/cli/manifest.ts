import { locate } from '../config/load.ts';
import { slackCreateLink, slackManifest } from '../platforms/slack/manifest.ts';
import { type Invocation, suggest } from './invocation.ts';

/** The manifest goes to standard output by itself, so that it can be saved or piped. */
export function manifest(invocation: Invocation): void {
  const { file, envFile } = locate(invocation.env, invocation.configFile);
  process.stdout.write(`${JSON.stringify(slackManifest(), undefined, 2)}\n`);
  process.stderr.write(`
1. Open this link, which creates a Slack app from the manifest:

${slackCreateLink()}

2. Under "Basic Information", make an app-level token with the scope connections:write.
3. Under "OAuth & Permissions", install the app and copy its bot token.
4. Put both in ${envFile}:
     SLACK_APP_TOKEN=xapp-…
     SLACK_BOT_TOKEN=xoxb-…
5. Put your member id (in your Slack profile, "Copy member ID") in ${file}:
     allow: [U012ABCDEF]
6. Run ${suggest(invocation, 'start')}, invite @Roomful to a channel and mention it.
`);
}
