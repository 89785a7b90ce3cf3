// A control names its action as `value="EVENT ACTION [ANSWER [ITEM]]"`, or as a form's fields. The server does the rest.
const MAX_PATCH_BYTES = 50e6;
const STATUS_INTERVAL_MS = 1500;
const HEALTH_INTERVAL_MS = 60e3;
const address = new URL(location.href);
const place = {repo: address.searchParams.get('repo'), conversation: address.searchParams.get('c')};
const waiting = [];  // what changes the conversation goes one at a time, each from where the last left it
let lastAction = '';
let shownProblems = '';
const one = selector => document.querySelector(selector);

const knockon = window.knockon = {
    act(event, action, fields = {}) {
        const send = () => {
            if (event === 'talk') lastAction = action;
            if (action === 'ask') drafts.store(drafts.getKey('sent question'), fields.text);
            trigger(event, {...place, action, draft: !!one('#question textarea')?.value, ...fields});
        };
        if (event !== 'talk') return void send();
        document.body.classList.add('busy');
        one('#picker')?.removeAttribute('open');
        if (waiting.push(send) === 1) send();
    },
    done(wasRefused = false) {  // `wasRefused`: the server was busy or unreachable
        follow();
        const hasFailed = wasRefused || one('#chat .problem');
        if (hasFailed || lastAction === 'load') drafts.returnSentQuestion();  // Gradio reloads after a lost connection
        if (!hasFailed && lastAction === 'review') drafts.discard('talk review', 'change');
        drafts.discard('sent question');
        waiting.shift();
        waiting.length ? waiting[0]() : document.body.classList.remove('busy');
    },
    ask(text) {
        if (text.trim()) knockon.act('talk', 'ask', {text});
        drafts.discard('question');
        return '';
    },
    reveal(pane) {
        pane.closest('#evidence').scrollTop = 0;
        for (const source of pane.querySelectorAll('.source')) {
            const marked = source.querySelector('.marked');
            if (marked) source.scrollTop = marked.offsetTop - source.clientHeight / 3;
        }
        pane.querySelector('[autofocus]')?.focus();
    },
};

// The repository that actions and uploads go to is read from the header that names it.
function follow() {
    const header = one('#header [data-repo]'), toolbar = element.querySelector('[data-conversation]');
    if (!header || !toolbar) return;
    if (place.repo === header.dataset.repo && place.conversation === toolbar.dataset.conversation) return;
    Object.assign(place, {repo: header.dataset.repo, conversation: toolbar.dataset.conversation});
    address.searchParams.set('repo', place.repo);
    place.conversation ? address.searchParams.set('c', place.conversation) : address.searchParams.delete('c');
    history.replaceState(null, '', address);
}
watch('value', follow);

// A new answer is read from its top, and a screen reader gets its text where Gradio would give it the markup.
let exchanges = 0;
new MutationObserver(() => {
    follow();
    drafts.restore();
    refreshHealthIfStatusChanged();
    for (const message of document.querySelectorAll('#chat [data-testid][aria-label]')) message.removeAttribute('aria-label');
    const asked = document.querySelectorAll('#chat .user-row'), shown = asked.length + document.querySelectorAll('#chat .answer').length;
    if (shown > exchanges) one('#chat .bubble-wrap').scrollTop = asked[asked.length - 1].offsetTop - 10;
    exchanges = shown;
}).observe(document.body, {childList: true, subtree: true});

function setTheme(name) {
    document.body.classList.toggle('dark', name === 'dark');
    localStorage.setItem('theme', name);
}
if (localStorage.getItem('theme')) setTheme(localStorage.getItem('theme'));
document.documentElement.lang = location.pathname.startsWith('/zh') ? 'zh' : 'en';

const inBrowser = {
    theme: () => setTheme(document.body.classList.contains('dark') ? 'light' : 'dark'),
    language() {
        const toChinese = !location.pathname.startsWith('/zh');
        toChinese ? address.searchParams.delete('en') : address.searchParams.set('en', '1');
        location.href = `${toChinese ? '/zh/' : '/'}${address.search}`;
    },
    copy: () => navigator.clipboard ? navigator.clipboard.writeText(location.href) : prompt('', location.href),
};

document.addEventListener('click', ({target}) => {
    if (!target.closest('#picker')) one('#picker')?.removeAttribute('open');
    const reading = target.closest('a, button') || getSelection().toString();
    const control = target.closest('button.act') || (!reading && target.closest('.card')?.querySelector('button.act'));
    if (!control || (control.dataset.confirm && !confirm(control.dataset.confirm))) return;
    const [event, action, answer, item] = control.value.split(' ');
    if (event === 'here') return inBrowser[action]();
    // The chat drops data attributes, so a suggested question is its button's title.
    knockon.act(event, action, {answer, item, text: control.title || control.textContent, ...control.dataset});
});

document.addEventListener('submit', submitted => {
    const form = submitted.target;
    if (form.action.endsWith('/sign-out')) sessionStorage.clear();
    if (!form.dataset.act) return;
    submitted.preventDefault();
    const [event, action, answer, item] = form.dataset.act.split(' ');
    knockon.act(event, action, {answer, item, ...Object.fromEntries(new FormData(form, submitted.submitter))});
});

document.addEventListener('keydown', pressed => {
    if (pressed.key === 'Escape') one('#picker')?.removeAttribute('open');
    if (pressed.key !== '/' || pressed.target.closest('input, textarea, select')) return;
    pressed.preventDefault();
    one('#question textarea').focus();
});

function reviewPatch(file) {
    const reader = new FileReader();  // as bytes, since the server knows the encodings
    reader.onload = () => knockon.act('talk', 'review', {patch: reader.result.split(',')[1] || 'Cg=='});
    reader.readAsDataURL(file.slice(0, MAX_PATCH_BYTES + 1));
}

function upload(file) {
    const row = one('#uploads').appendChild(document.createElement('li'));
    const [name, bar, outcome] = ['b', 'progress', 'span'].map(tag => row.appendChild(document.createElement(tag)));
    const words = one('#uploads').dataset, request = new XMLHttpRequest(), body = new FormData();
    name.textContent = file.name;
    body.append('file', file);
    request.open('POST', `/api/documents?${new URLSearchParams({repo: place.repo, for_all: !!one('#for-all')?.checked})}`);
    request.responseType = 'json';
    request.upload.onprogress = sent => { bar.value = sent.loaded / sent.total; };
    request.upload.onload = () => { bar.removeAttribute('value'); outcome.textContent = words.reading; };
    request.onloadend = () => {
        const {added = [], replaced = [], renamed = [], refused = [], detail} = request.response ?? {detail: words.lost};
        const problems = detail ?? refused.map(refusal => refusal.reason).join(' ');
        bar.remove();
        const newCount = added.length - replaced.length;
        outcome.textContent = [
            newCount && words.added.replace('#', newCount),
            renamed.length && words.renamed.replace('#', () => renamed.join(', ')),
            replaced.length && words.replaced.replace('#', () => replaced.join(', ')),
            problems,
        ].filter(Boolean).join(' ');
        outcome.className = problems ? 'degraded' : 'quiet';
        knockon.act('look', 'documents');
    };
    request.send(body);
}

document.addEventListener('change', ({target}) => {
    if (target.id === 'repository') location.search = new URLSearchParams({repo: target.value});
    if (target.type !== 'file') return;
    [...target.files].forEach(target.id === 'patch' ? reviewPatch : upload);
    target.value = '';
});
document.addEventListener('dragover', dragged => dragged.preventDefault());
document.addEventListener('drop', dropped => {
    const files = [...dropped.dataTransfer.files];
    if (!files.length) return;
    dropped.preventDefault();
    one('#shelf')?.offsetParent ? files.forEach(upload) : reviewPatch(files[0]);
});

function refreshHealth() {
    if (one('#health table')?.offsetParent) knockon.act('look', 'health');
}

function refreshHealthIfStatusChanged() {
    const problems = [...document.querySelectorAll('#status .degraded')].map(span => span.textContent).join();
    if (problems !== shownProblems) refreshHealth();
    shownProblems = problems;
}

// A tab whose user has signed out, or has been replaced by another, stops showing that user's conversation.
async function checkSession() {
    const response = await fetch('/session').catch(() => null);
    const shownUser = one('#header [data-user]')?.dataset.user;
    const hasEnded = response?.status === 401 || (response?.ok && shownUser && (await response.json()).user !== shownUser);
    if (!hasEnded) return;
    document.body.hidden = true;
    location.reload();
}

function refresh() {
    if (document.hidden) return;
    knockon.act('tick', 'status');
    if (one('#documents .embedding')?.offsetParent) knockon.act('look', 'documents');
}

setInterval(refresh, STATUS_INTERVAL_MS);
setInterval(checkSession, STATUS_INTERVAL_MS);
setInterval(() => document.hidden || refreshHealth(), HEALTH_INTERVAL_MS);
document.addEventListener('visibilitychange', checkSession);
addEventListener('pageshow', checkSession);
