//! Random expressions that mostly have the right types, so that most of them work.

use fastrand::Rng;

pub const FILES: &[(&str, &str)] = &[
    ("main.tf", ""),
    ("a.txt", "one\r\ntwo é\n"),
    (
        "data/b.json",
        "{\"a\": [1, 2.50, null], \"b\": {\"c\": \"<d>\"}}\n",
    ),
    ("data/deep/c.json", "[]"),
    ("data/.hidden.json", "1"),
    (
        "data/c.yaml",
        "base: &base\n  size: 1\n  on: yes\nprod:\n  <<: *base\n  size: '2'\n",
    ),
    ("plain.tftpl", "Hello, ${a}! $${b} %%{c} \\n \"\n"),
    ("value.tftpl", "${a}"),
    (
        "loop.tftpl",
        "%{ for k, v in b ~}\n  ${k}=${v}\n  %{~ endfor ~}\n\n%{ if a == 1 }x%{ else ~} y ${~ a}%{ endif }",
    ),
];

/// Each letter is a kind of argument: see `Generator::of_kind`. `*` repeats the one before it any
/// number of times.
#[rustfmt::skip]
pub const FUNCTIONS: &[(&str, &str)] = &[
    ("abs", "n"), ("ceil", "n"), ("floor", "n"), ("log", "ni"), ("max", "nn*"), ("min", "nn*"),
    ("parseint", "dB"), ("pow", "ii"), ("range", "ii*"), ("signum", "n"), ("sum", "N"),
    ("chomp", "s"), ("endswith", "ss"), ("format", "Fpp*"), ("formatlist", "FLp*"), ("indent", "is"),
    ("join", "sSS*"), ("lower", "s"), ("regex", "rs"), ("regexall", "rs"), ("replace", "sRG"),
    ("split", "ss"), ("startswith", "ss"), ("strcontains", "ss"), ("strrev", "s"), ("substr", "sii"),
    ("title", "s"), ("trim", "ss"), ("trimprefix", "ss"), ("trimspace", "s"), ("trimsuffix", "ss"),
    ("upper", "s"), ("alltrue", "A"), ("anytrue", "A"), ("chunklist", "Li"), ("coalesce", "pp*"),
    ("coalescelist", "LL*"), ("compact", "S"), ("concat", "LL*"), ("contains", "Lp"), ("distinct", "L"),
    ("element", "Li"), ("flatten", "L"), ("index", "Sk"), ("length", "a"), ("matchkeys", "SSS"),
    ("one", "L"), ("reverse", "L"), ("slice", "Lii"), ("sort", "S"), ("keys", "m"), ("lookup", "mka*"),
    ("merge", "m*"), ("transpose", "M"), ("values", "m"), ("zipmap", "SL"), ("setintersection", "LL*"),
    ("setproduct", "LLL*"), ("setsubtract", "LL"), ("setunion", "LL*"), ("tobool", "p"), ("tolist", "L"),
    ("tomap", "m"), ("tonumber", "d"), ("toset", "L"), ("tostring", "p"), ("nonsensitive", "a"),
    ("sensitive", "a"), ("issensitive", "H"), ("base64decode", "6"), ("base64encode", "s"),
    ("csvdecode", "v"), ("jsondecode", "j"), ("jsonencode", "a"), ("textdecodebase64", "6E"),
    ("textencodebase64", "sE"), ("urlencode", "s"), ("yamldecode", "y"), ("yamlencode", "a"),
    ("base64sha256", "s"), ("base64sha512", "s"), ("md5", "s"), ("sha1", "s"), ("sha256", "s"),
    ("sha512", "s"), ("uuidv5", "us"), ("basename", "f"), ("dirname", "f"), ("file", "f"),
    ("filebase64", "f"), ("filebase64sha256", "f"), ("filebase64sha512", "f"), ("fileexists", "f"),
    ("filemd5", "f"), ("fileset", "Og"), ("filesha1", "f"), ("filesha256", "f"), ("filesha512", "f"),
    ("pathexpand", "f"), ("templatefile", "Tw"), ("formatdate", "Dt"), ("timeadd", "tU"), ("timecmp", "tt"),
    ("cidrhost", "ci"), ("cidrnetmask", "c"), ("cidrsubnet", "cii"), ("cidrsubnets", "ci*"),
    ("try", "aa*"), ("can", "a"),
];

/// The literals of each kind of string, with ` | ` between them.
#[rustfmt::skip]
const TEXTS: &[(char, &str)] = &[
    ('s', r#" | a | b | ab | a,b | , | Hello wORLD_x-y |  a\n | a\nb\r\n | 1 | 0 | true | é | e\u0301x | 日本 | 👩‍👩‍👧 | ß | <&>\"\\ | a b~*+ | 12-ab"#),
    ('k', "a | b | c | 1"),
    ('d', "1 | -5 | +7 | 010 | ff | 1.5 | 1e3 | .5 | 5. | 0x10 | 1_0 |  1 |  | 99999999999999999999"),
    ('F', "%s | %d | %v | %s-%s | %03d | %5s/%-5s | %.2f | %6.1f | %q | %t | %x%X | %#v | %[2]v %[1]v | %%%v | %+d | %b %o | %.1s | %05v | %e | %z | % | %v%v"),
    ('r', r#"a | [a-z]+ | (a)(b)? | (?P<x>.)(?P<y>.)? | ^\\d+ | \\w+ | .* | b* | (?i)h | \\s | (?=a) | ( | [[:alpha:]]{2} | a|b | (a)(?P<x>b) | \\b. | [^,] | ^$"#),
    ('R', r#"a | , |  | / | /a/ | /(.)(b)/ | /[a-z]*/ | /(?P<x>\\w)/ | /^/ | // | /./"#),
    ('G', "x |  | $1 | $${1}x | $2$1 | $x | $1x | $$ | $"),
    ('6', r#"YQ== | YQ | YWI= | w6k= | /w== | YQ\n== | YR== | YQBiAA== |  | !"#),
    ('E', "UTF-8 | UTF-16LE | UTF-16BE | utf-16le | nope"),
    ('v', r#"a,b\n1,2\n | a\n | a,b\r\n\"x,\"\"y\",\r\n\r\n3,4 |  | a,a\n1,2 | a,b\n1 | a\nx\"y | a, b\n 1, 2 | a\n\"x\ny\""#),
    ('j', r#"{} | [1, \"a\", null] | {\"a\": {\"b\": [true]}} | 1.10 | \"\\u00e9\" | {\"a\": 1, \"a\": 2} | [1,] | {a: 1} |  | null | 1 2 | {}} | 1e400 | 12345678901234567890 | -0 | \ufeff{} | [1] // c"#),
    ('y', r#"a: 1 | - a\n- b: c | a: &x [1]\nb: *x | a: &x {k: 1}\nb:\n  k: 2\n  <<: *x | a: &x {k: 1}\nb:\n  <<: [*x] | a: 1\na: 2 | 1: a\ntrue: b\nn: c | ~: a | a: |\n  x\n  y\n | a: >-\n  1\n | a: [ | b:\n  a: [\n    1\n  ]\nc: {\n  d: 1\n} | a: [\n  1\n]\nb: |\n  [\n  ]\n | a: 1\n---\nb: 2 | ---\na: 1\n... | # c | a:\r\n  - b\r\n | \ufeffa: b | a: !!str 1 | a: !Ref b | a: 'it''s' | a: \"\\u00e9\""#),
    ('Y', "y | No | off | TRUE | tRUE | ~ | Null |  | 010 | 089 | 0x1F | 0o17 | 0b11 | 1_000 | 1e3 | 1.50 | +1 | -.5 | . | 1.2.3 | 10.0.0.0/8 | 1:30 | 2020-01-02 | 2020-1-2 | 2020-13-45 | 2020-01-02T03:04:05Z | 12-34 | 1h | 1p3 | .inf | .nan | -x | 123456789012 | 012345678901 | 5. | 1e | Inf | 2012-10-17x"),
    ('u', "dns | url | oid | x500 | 6ba7b810-9dad-11d1-80b4-00c04fd430c8 | nope"),
    ('f', "a.txt | ./a.txt | data/b.json | data/../a.txt | data | data/ | nope.txt | data//c.yaml | . | a/b/../c/ | data/deep/c.json"),
    ('O', ". | data | ./data/ | nope | data/deep"),
    ('g', "*.json | **/*.json | data/* | ** | {a,b}.* | ?.txt | deep/*.json | ../*.txt | [a-b].* | */*/* | ./*.yaml | a.txt | data/**/c.*"),
    ('T', "plain.tftpl | value.tftpl | loop.tftpl | nope.tftpl | a.txt"),
    ('D', "YYYY-MM-DD | hh:mm:ss Z | EEE, D MMM YY | H AA aa HH | EEEE MMMM M | ZZZ ZZZZ ZZZZZ | 'at' h'' m s | YYY | 'open | T | 1-2"),
    ('t', "2020-02-29T13:04:05Z | 1999-12-31T23:59:59+02:00 | 2020-01-01T00:00:00.5-00:30 | 2020-01-01 | 2021-02-29T00:00:00Z | 2020-01-01t00:00:00z"),
    ('U', "1h | -90m | 1h30m10s | 0 | 1.5h | 500ms | 1d | 10 |  | 8760h"),
    ('c', "10.0.0.0/16 | 10.1.2.3/24 | 192.168.0.0/30 | 0.0.0.0/0 | 255.255.255.0/24 | 10.0.0.1/32 | fd00:1::/56 | 2001:db8:0:1::/64 | 10.0.0.0 | 010.0.0.0/8 | 10.0.0.0/33 | "),
];

pub struct Generator {
    random: Rng,
    /// How many more levels may be nested.
    depth: usize,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self {
            random: Rng::with_seed(seed),
            depth: 0,
        }
    }

    /// The functions take turns at the top, with a turn for the rest of the language between them.
    pub fn case(&mut self, position: usize) -> String {
        self.depth = self.random.usize(1..=3);
        match position % 4 {
            0 => self.of_kind('x'),
            _ => self.call(FUNCTIONS[(position - position / 4) % FUNCTIONS.len()]),
        }
    }

    fn pick(&mut self, choices: &str) -> String {
        let choices: Vec<&str> = choices.split(" | ").collect();
        choices[self.random.usize(..choices.len())].to_owned()
    }

    fn call(&mut self, (name, kinds): (&str, &str)) -> String {
        let mut arguments = Vec::new();
        for (position, kind) in kinds.char_indices().filter(|(_, kind)| *kind != '*') {
            let is_repeated = kinds[position + 1..].starts_with('*');
            let count = if is_repeated {
                self.random.usize(..3)
            } else {
                1
            };
            arguments.extend((0..count).map(|_| self.argument(kind)));
        }
        format!("{name}({})", arguments.join(", "))
    }

    /// Now and then it is of another kind, hidden, sensitive, or comes from a conditional.
    fn argument(&mut self, kind: char) -> String {
        if self.depth == 0 {
            return self.of_kind(kind);
        }
        self.depth -= 1;
        let code = match self.random.u8(..40) {
            0 => self.of_kind('a'),
            1 => self.pick("null | tostring(null) | tolist(null) | tomap(null)"),
            2 => format!("hide({})", self.of_kind(kind)),
            3 => format!("hide_value({})", self.of_kind(kind)),
            4 => format!("sensitive({})", self.of_kind(kind)),
            5 | 6 => self.fill(&format!("(@b ? @{kind} : @{kind})")),
            7 if "snpaLSm".contains(kind) => self.of_kind('x'),
            _ => self.of_kind(kind),
        };
        self.depth += 1;
        code
    }

    /// Puts an argument of its kind in the place of each `@` and letter.
    fn fill(&mut self, pattern: &str) -> String {
        let mut pieces = pattern.split('@');
        let mut code = pieces.next().unwrap().to_owned();
        for piece in pieces {
            code += &self.argument(piece.chars().next().unwrap());
            code += &piece[1..];
        }
        code
    }

    fn list(&mut self, kind: char) -> String {
        let elements: Vec<String> = (0..self.random.usize(..4))
            .map(|_| self.argument(kind))
            .collect();
        self.pick("[#] | [#] | tolist([#]) | toset([#])")
            .replace('#', &elements.join(", "))
    }

    fn map(&mut self, kind: char) -> String {
        let keys = ["a", "b", "c"]
            .into_iter()
            .filter(|_| self.random.bool())
            .collect::<Vec<_>>();
        let entries: Vec<String> = keys
            .iter()
            .map(|key| format!("{key} = {}", self.argument(kind)))
            .collect();
        self.pick("{#} | {#} | tomap({#})")
            .replace('#', &entries.join(", "))
    }

    fn any_of(&mut self, kinds: &str) -> char {
        let kinds = if self.depth == 0 { "sib" } else { kinds };
        self.random
            .choice(kinds.chars().collect::<Vec<_>>())
            .unwrap()
    }

    fn of_kind(&mut self, kind: char) -> String {
        match kind {
            'b' => self.pick("true | false"),
            'i' => self.pick("0 | 1 | 1 | 2 | 2 | 3 | 4 | 8 | -1 | -2"),
            'B' => self.pick("2 | 10 | 10 | 16 | 36 | 1"),
            'n' => {
                self.pick("0 | 1 | 2 | 7 | -3 | 0.5 | 0.1 | -2.75 | 1000000 | 1e21 | 1.005 | \"4\"")
            }
            'p' | 'a' => {
                let kind = self.any_of(if kind == 'p' { "ssinbk" } else { "sibLLmm" });
                self.of_kind(kind)
            }
            'S' => {
                let kind = self.any_of("kks");
                self.list(kind)
            }
            'N' => self.list('n'),
            'A' => self.list('b'),
            'L' => {
                let kind = self.any_of("kkiipaSm");
                self.list(kind)
            }
            'm' => {
                let kind = self.any_of("kipaS");
                self.map(kind)
            }
            'M' => self.map('S'),
            'H' => self.fill("sensitive(@a)"),
            'w' => self.fill("{ a = @p, b = @m }"),
            'y' if self.random.bool() => format!("\"a: {}", &self.of_kind('Y')[1..]),
            'x' => self.compound(),
            _ => {
                let (_, texts) = TEXTS.iter().find(|(known, _)| *known == kind).unwrap();
                format!("\"{}\"", self.pick(texts))
            }
        }
    }

    fn compound(&mut self) -> String {
        if self.random.u8(..4) == 0 {
            let function = FUNCTIONS[self.random.usize(..FUNCTIONS.len())];
            return self.call(function);
        }
        let pattern = self.pick(
            "(@n + @n) | (@n - @n) | (@n * @n) | (@n / @i) | (@i % @i) | (@n < @n) | (@a == @a) | (@p != @p) \
             | (@b && @b) | (@b || @b) | (!@b) | (@b ? @a : @a) | (@b ? @L : @L) | (@b ? @m : @m) \
             | (@b ? @p : @p) | (@b ? @a : null) | (@b ? @p : [][0]) | (@L)[@i] | (@m)[@k] | (@m).a | (@a)[*] \
             | (@L)[*].a | (@L).*.a | \"${@p}\" | \"a${@p}-${@p}\" | \"%{ if @b } a %{~ else ~} b%{ endif }\" \
             | \"%{ for v in @S }${v},%{ endfor }\" | [for v in @L : v] | [for k, v in @m : k if v != 1] \
             | {for v in @S : v => 1} | {for i, v in @S : v => i...} | [for k, v in @L : [k, v]] \
             | {(@p) = @a} | merge(@L...) | max(@N...) | try((@m).a, @a) | can((@L)[1]) \
             | (<<-E\n    a\n      ${@p}\n    E\n) | (<<-E\n  %{ for v in @S ~}\n  - ${v}\n  %{ endfor ~}\n  E\n) \
             | (<<-E\n    a:\n    %{~ if @b ~}\n    b\n    %{~ endif }\n    E\n)",
        );
        self.fill(&pattern)
    }
}
