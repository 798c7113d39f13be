/** What an agent asks people, other than leave to use a tool. All of its text is untrusted. */
export type Inquiry = QuestionSet | Plan;

export interface QuestionSet {
  kind: 'questions';
  questions: AgentQuestion[];
  /** Words that stand above all the questions. */
  intro?: string;
  /** The MCP server that asks, if the agent itself does not. */
  server?: string;
}

export interface Plan {
  kind: 'plan';
  markdown: string;
}

export interface AgentQuestion {
  text: string;
  /** A word or two that name the question. */
  header?: string;
  /** Empty for a question that takes only text. */
  choices: Choice[];
  /** Several choices may be picked. */
  multiple?: boolean;
  /** Nothing but a choice is an answer. */
  choicesOnly?: boolean;
  /** It may be left blank. */
  optional?: boolean;
  /** The answer must be a number of this kind. */
  number?: { integer?: boolean; min?: number; max?: number };
}

export interface Choice {
  label: string;
  description?: string;
}

/** What a person answered to one question: the indexes of the choices picked, or else their own words, or neither. */
export interface QuestionAnswer {
  picked: number[];
  text?: string;
}

export type InquiryAnswer =
  /** One answer for each question, in order. */
  | { kind: 'answered'; answers: QuestionAnswer[] }
  | { kind: 'approved' }
  /** `reason` is for the agent, in whole sentences. */
  | { kind: 'declined'; reason: string };

/** An answer as the labels picked, or as the person's own words. It is empty if the question was left blank. */
export function valuesOf({ choices }: AgentQuestion, { picked, text }: QuestionAnswer): string[] {
  return [...picked.flatMap((index) => choices[index]?.label ?? []), ...(text === undefined ? [] : [text])];
}

/** Replaces each text that an agent, or its MCP server, has written for people to read. */
export function withTexts(inquiry: Inquiry, change: (text: string) => string): Inquiry {
  if (inquiry.kind === 'plan') return { ...inquiry, markdown: change(inquiry.markdown) };
  const intro = inquiry.intro && { intro: change(inquiry.intro) };
  const questions = inquiry.questions.map((question) => ({
    ...question,
    text: change(question.text),
    ...(question.header && { header: change(question.header) }),
    choices: question.choices.map(({ label, description }) => ({
      label: change(label),
      ...(description && { description: change(description) }),
    })),
  }));
  return { ...inquiry, ...intro, questions };
}

export function textsOf(inquiry: Inquiry): string[] {
  const texts: string[] = [];
  withTexts(inquiry, (text) => {
    texts.push(text);
    return text;
  });
  return texts.filter(Boolean);
}
