// The baseline: a bare Bolt app that says each message back.
import { App } from '@slack/bolt';

const { SLACK_BOT_TOKEN: token, SLACK_APP_TOKEN: appToken, SLACK_API_URL: slackApiUrl } = process.env;
// Given its ids, Bolt skips a check that repeats the token in the request's body, which the fake does not take.
const ids = { botId: 'B0ROOMFUL', botUserId: 'U0ROOMFUL', tokenVerificationEnabled: false };
const app = new App({ token, appToken, socketMode: true, clientOptions: { slackApiUrl }, ...ids });
app.message(async ({ message, context }) => {
  // The fake Slack sends every event twice.
  if (!context.retryNum) await app.client.chat.postMessage({ channel: message.channel, text: message.text });
});
await app.start();
console.log('The echo bot is ready');
