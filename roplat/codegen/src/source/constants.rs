//! Computes the integer expressions of array lengths, capacities and discriminants.

use roplat_schema::Primitive;
use syn::spanned::Spanned;
use syn::{BinOp, Expr, Lit, Stmt, Type, UnOp};

use super::index::{Constant, Scope, Target};
use super::{Resolver, Result};

impl Resolver {
    pub(super) fn evaluate(&self, scope: &Scope, expr: &Expr) -> Result<i128> {
        let refuse = |problem: &str| self.error(scope, expr.span(), problem);
        let unsupported = || {
            refuse(
                "only the compiler can compute this; use integers, constants, arithmetic and casts",
            )
        };
        let overflow = || refuse("this overflows or divides by zero");
        self.step(scope, expr.span(), || match expr {
            Expr::Lit(literal) => match &literal.lit {
                Lit::Int(int) => int.base10_parse().map_err(|_| overflow()),
                Lit::Byte(byte) => Ok(byte.value().into()),
                Lit::Char(character) => Ok(u32::from(character.value()).into()),
                _ => Err(unsupported()),
            },
            Expr::Path(path) if path.qself.is_none() => self.value_of(scope, &path.path),
            Expr::Paren(inner) => self.evaluate(scope, &inner.expr),
            Expr::Block(block) => match &block.block.stmts[..] {
                [Stmt::Expr(inner, None)] => self.evaluate(scope, inner),
                _ => Err(unsupported()),
            },
            Expr::Cast(cast) => Ok(wrap(
                self.evaluate(scope, &cast.expr)?,
                self.integer_type(scope, &cast.ty)?,
            )),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => self
                .evaluate(scope, &unary.expr)?
                .checked_neg()
                .ok_or_else(overflow),
            Expr::Binary(binary) => {
                let operation = operation(binary.op).ok_or_else(unsupported)?;
                operation(
                    self.evaluate(scope, &binary.left)?,
                    self.evaluate(scope, &binary.right)?,
                )
                .ok_or_else(overflow)
            }
            _ => Err(unsupported()),
        })
    }

    pub(super) fn value_of(&self, scope: &Scope, path: &syn::Path) -> Result<i128> {
        let target = self.index.resolve(scope, path);
        let value = match &target {
            Target::Constant(id) => Some(self.constant(*id)?),
            Target::Outside(names) => limit(names),
            _ => None,
        };
        value.ok_or_else(|| self.unresolved(scope, path, &target, "a constant"))
    }

    /// `base + step`, as the integer type `int` holds it.
    pub(super) fn stepped(
        &self,
        scope: &Scope,
        base: Option<&Expr>,
        step: i128,
        int: Primitive,
    ) -> Result<i128> {
        let base = base.map_or(Ok(0), |base| self.evaluate(scope, base))?;
        Ok(wrap(base, int) + step)
    }

    fn constant(&self, id: usize) -> Result<i128> {
        if let Some(value) = self.values.borrow().get(&id) {
            return Ok(*value);
        }
        let Constant {
            scope,
            ty,
            base,
            step,
        } = &self.index.constants[id];
        let int = ty
            .as_ref()
            .map_or(Ok(Primitive::I64), |ty| self.integer_type(scope, ty))?;
        let value = self.stepped(scope, base.as_ref(), *step, int)?;
        self.values.borrow_mut().insert(id, value);
        Ok(value)
    }

    fn integer_type(&self, scope: &Scope, ty: &Type) -> Result<Primitive> {
        let int = match ty {
            Type::Path(path) => match self.index.resolve(scope, &path.path) {
                Target::Alias(id) => {
                    let (scope, alias) = &self.index.aliases[id];
                    return self.step(scope, ty.span(), || self.integer_type(scope, &alias.ty));
                }
                Target::Outside(names) => names.last().and_then(|name| integer(name)),
                _ => None,
            },
            _ => None,
        };
        int.ok_or_else(|| {
            self.error(
                scope,
                ty.span(),
                "expected an integer type of at most 64 bits",
            )
        })
    }
}

fn integer(name: &str) -> Option<Primitive> {
    match name {
        "usize" => Some(Primitive::U64),
        "isize" => Some(Primitive::I64),
        name => super::layouts::primitive(name).filter(|primitive| primitive.range().is_some()),
    }
}

/// `u8::MAX` and the like.
fn limit(names: &[String]) -> Option<i128> {
    let [.., int, name] = names else { return None };
    let int = integer(int)?;
    let (least, greatest) = int.range()?;
    match name.as_str() {
        "MIN" => Some(least),
        "MAX" => Some(greatest),
        "BITS" => Some(8 * int.size() as i128),
        _ => None,
    }
}

/// `value as int`.
fn wrap(value: i128, int: Primitive) -> i128 {
    let (least, greatest) = int.range().expect("only integers get here");
    value.wrapping_sub(least).rem_euclid(greatest - least + 1) + least
}

fn operation(operator: BinOp) -> Option<fn(i128, i128) -> Option<i128>> {
    Some(match operator {
        BinOp::Add(_) => i128::checked_add,
        BinOp::Sub(_) => i128::checked_sub,
        BinOp::Mul(_) => i128::checked_mul,
        BinOp::Div(_) => i128::checked_div,
        BinOp::Rem(_) => i128::checked_rem,
        BinOp::Shl(_) => |a, b| a.checked_shl(b.try_into().ok()?),
        BinOp::Shr(_) => |a, b| a.checked_shr(b.try_into().ok()?),
        BinOp::BitAnd(_) => |a, b| Some(a & b),
        BinOp::BitOr(_) => |a, b| Some(a | b),
        BinOp::BitXor(_) => |a, b| Some(a ^ b),
        _ => return None,
    })
}
