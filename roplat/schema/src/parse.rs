//! Reads the text of a layout or a schema. It comes from shared memory or another language, so
//! nothing in it is believed: the constructors measure every type again.

use std::str::FromStr;

use crate::{Field, Layout, LayoutError, MAX_DEPTH, MAX_TEXT, Primitive, Schema, Variant};

type Result<T> = std::result::Result<T, LayoutError>;

impl FromStr for Layout {
    type Err = LayoutError;

    fn from_str(text: &str) -> Result<Self> {
        Parser::whole(text, |parser| parser.layout(1))
    }
}

impl FromStr for Schema {
    type Err = LayoutError;

    fn from_str(text: &str) -> Result<Self> {
        Parser::whole(text, Parser::schema)
    }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn whole<T>(text: &'a str, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if text.len() > MAX_TEXT {
            return Err(LayoutError(format!(
                "a layout of {} bytes is longer than the limit of {MAX_TEXT}",
                text.len()
            )));
        }
        let mut parser = Self { text, rest: text };
        let parsed = parse(&mut parser)?;
        if parser.rest.is_empty() {
            Ok(parsed)
        } else {
            Err(parser.expected("the end"))
        }
    }

    fn schema(&mut self) -> Result<Schema> {
        if self.eat("Frame<") {
            let header = self.layout(1)?;
            self.expect(",")?;
            let element = self.layout(1)?;
            self.expect(">")?;
            Schema::slice(Some(header), element)
        } else if self.eat("[") {
            let element = self.layout(1)?;
            if self.eat("]") {
                Schema::slice(None, element)
            } else {
                self.array_of(element).map(Schema::fixed)
            }
        } else {
            self.layout(1).map(Schema::fixed)
        }
    }

    fn layout(&mut self, depth: usize) -> Result<Layout> {
        if depth > MAX_DEPTH {
            return Err(self.expected(&format!("types that nest at most {MAX_DEPTH} deep")));
        }
        if self.eat("[") {
            let element = self.layout(depth + 1)?;
            self.array_of(element)
        } else if self.eat("BoundedStr<") {
            Layout::bounded_str(self.number_before(">")?)
        } else if self.eat("BoundedVec<") {
            let element = self.layout(depth + 1)?;
            self.expect(",")?;
            Layout::bounded_vec(element, self.number_before(">")?)
        } else if self.rest[self.peek_word().len()..].starts_with('(') {
            self.named(depth)
        } else {
            self.primitive("a type").map(Layout::primitive)
        }
    }

    fn array_of(&mut self, element: Layout) -> Result<Layout> {
        self.expect(";")?;
        Layout::array(element, self.number_before("]")?)
    }

    fn named(&mut self, depth: usize) -> Result<Layout> {
        let name = self.name_before("(")?;
        let size = self.number_before(",")?;
        let align = self.number()?;
        let version = if self.eat(",v") { self.number()? } else { 1 };
        self.expect(")")?;
        let layout = if self.eat(":") {
            let tag = self.primitive("the type of the tag")?;
            let variants = self.list(|parser| parser.variant(depth))?;
            Layout::enumeration(name, size, align, tag, variants)
        } else {
            Layout::structure(name, size, align, self.fields(depth)?)
        };
        layout?.with_version(version)
    }

    fn variant(&mut self, depth: usize) -> Result<Variant> {
        let name = self.name_before("=")?;
        let sign = if self.eat("-") { -1 } else { 1 };
        let tag = sign * i128::from(self.number::<u64>()?);
        let fields = if self.rest.starts_with('{') {
            self.fields(depth)?
        } else {
            Vec::new()
        };
        Ok(Variant::new(name, tag, fields))
    }

    fn fields(&mut self, depth: usize) -> Result<Vec<Field>> {
        self.list(|parser| {
            let name = parser.name_before("@")?;
            let offset = parser.number_before(":")?;
            Ok(Field::new(name, offset, parser.layout(depth + 1)?))
        })
    }

    /// `{item,item,…}`.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect("{")?;
        let mut items = Vec::new();
        while !self.eat("}") {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected("`,` or `}`"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn primitive(&mut self, what: &str) -> Result<Primitive> {
        self.word(what, Primitive::from_name)
    }

    fn number<T: FromStr>(&mut self) -> Result<T> {
        self.word("a number in range", |word| word.parse().ok())
    }

    fn number_before(&mut self, mark: &str) -> Result<usize> {
        let number = self.number()?;
        self.expect(mark).map(|()| number)
    }

    fn name_before(&mut self, mark: &str) -> Result<&'a str> {
        let name = self.word("a name", |word| (!word.is_empty()).then_some(word))?;
        self.expect(mark).map(|()| name)
    }

    fn word<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        let word = self.peek_word();
        let value = read(word).ok_or_else(|| self.expected(what))?;
        self.rest = &self.rest[word.len()..];
        Ok(value)
    }

    fn peek_word(&self) -> &'a str {
        let after = self.rest.trim_start_matches(unicode_ident::is_xid_continue);
        &self.rest[..self.rest.len() - after.len()]
    }

    fn eat(&mut self, mark: &str) -> bool {
        self.rest
            .strip_prefix(mark)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn expect(&mut self, mark: &str) -> Result<()> {
        if self.eat(mark) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{mark}`")))
        }
    }

    fn expected(&self, what: &str) -> LayoutError {
        let at = self.text.len() - self.rest.len();
        let found = match self.rest {
            "" => "the end".to_owned(),
            rest => format!("{:?}", rest.chars().take(16).collect::<String>()),
        };
        LayoutError(format!(
            "invalid layout at byte {at}: expected {what}, found {found}"
        ))
    }
}
