import { z } from 'zod';
import { type AgentQuestion, type QuestionAnswer, valuesOf } from '../../../router/model/inquiry.ts';
import type { TurnReporter } from '../driver.ts';
import { unsupportedNote } from '../open-requests.ts';

// Cursor's own requests, as its documentation gives them.

const text = z.string().nullish();
const todos = z.array(z.object({ content: z.string() })).catch([]);

const cursorQuestions = z.object({
  title: text,
  questions: z
    .array(
      z.object({
        id: z.string(),
        prompt: z.string(),
        options: z.array(z.object({ id: z.string(), label: z.string() })).default([]),
        allowMultiple: z.boolean().nullish(),
      }),
    )
    .min(1),
});

const cursorPlan = z.object({
  name: text,
  overview: text,
  plan: z.string(),
  todos,
  phases: z.array(z.object({ name: z.string(), todos })).catch([]),
});

export async function askCursorQuestions(turn: TurnReporter, params: unknown, withdrawn: AbortSignal): Promise<object> {
  const asked = cursorQuestions.safeParse(params).data;
  if (!asked) return unreadable(turn, 'cursor/ask_question', 'skipped');
  const questions = asked.questions.map(
    ({ prompt, options, allowMultiple }): AgentQuestion => ({
      text: prompt,
      choices: options.map(({ label }) => ({ label })),
      ...(allowMultiple && { multiple: true }),
    }),
  );
  const answer = await turn.inquire(
    { kind: 'questions', questions, ...(asked.title && { intro: asked.title }) },
    withdrawn,
  );
  if (answer.kind !== 'answered')
    return { outcome: { outcome: 'skipped', ...('reason' in answer && { reason: answer.reason }) } };
  const answerTo = (index: number): QuestionAnswer => answer.answers[index] ?? { picked: [] };
  // An answer can hold only options, so a person's own words go as the reason for a skip.
  if (answer.answers.some(({ text: typed }) => typed !== undefined)) {
    const lines = questions.map((each, index) => `${each.text} ${valuesOf(each, answerTo(index)).join(', ')}`);
    return { outcome: { outcome: 'skipped', reason: ['The user answered in their own words:', ...lines].join('\n') } };
  }
  const answers = asked.questions.map(({ id, options }, index) => ({
    questionId: id,
    selectedOptionIds: answerTo(index).picked.flatMap((picked) => options[picked]?.id ?? []),
  }));
  return { outcome: { outcome: 'answered', answers } };
}

export async function showCursorPlan(turn: TurnReporter, params: unknown, withdrawn: AbortSignal): Promise<object> {
  const shown = cursorPlan.safeParse(params).data;
  if (!shown) return unreadable(turn, 'cursor/create_plan', 'rejected');
  const { name, overview, plan, todos: steps, phases } = shown;
  const list = (items: { content: string }[]): string => items.map(({ content }) => `- ${content}`).join('\n');
  const parts = [
    name && `# ${name}`,
    overview,
    plan,
    list(steps),
    ...phases.map((each) => `## ${each.name}\n${list(each.todos)}`),
  ];
  const answer = await turn.inquire({ kind: 'plan', markdown: parts.filter(Boolean).join('\n\n') }, withdrawn);
  return {
    outcome: answer.kind === 'declined' ? { outcome: 'rejected', reason: answer.reason } : { outcome: 'accepted' },
  };
}

function unreadable(turn: TurnReporter, method: string, outcome: string): object {
  turn.blocked([unsupportedNote(method)]);
  return { outcome: { outcome, reason: 'This cannot be shown. Put it in your reply instead.' } };
}
