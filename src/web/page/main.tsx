import { render } from 'preact';
import { SignIn } from './sign-in.tsx';

render(<SignIn />, document.body);
