//! The list of all that the verifiers insist on.

macro_rules! rules {
    ($($name:ident = $text:literal,)*) => {
        /// A rule of an IR. `golden/bad-ir/` has a text that breaks each one, where text can.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, strum::Display, strum::VariantArray)]
        pub enum Rule { $(#[doc = $text] #[strum(serialize = $text)] $name,)* }
    };
}

rules! {
    // What only a pass can get wrong, since no text can say it.
    Exists = "every id points at something that exists",
    Tree = "the expressions of a function form one tree",

    // Types.
    TypeVariable = "no type variable escapes its binder",
    TypeArguments = "a use of a generic name carries exactly its arguments",
    Inferred = "every type is known",
    Projection = "an associated type belongs to a trait that holds",

    // Declarations.
    FiniteType = "no type contains itself",
    LangItem = "an item that the compiler names has the shape that the compiler expects",
    ImplParameters = "an impl's header decides all its type parameters",
    ImplComplete = "an impl has all that its trait requires",
    ImplMember = "a member of an impl is as its trait declares it",
    Main = "`main` has a signature that a program can start at",
    Linkage = "a function that is wanted from outside is not generic, and has a body",
    Foreign = "calls to and from C pass only numbers and pointers, and each name means one function",
    Hook = "a hook has the signature of the function that it stands for",
    Intrinsic = "an intrinsic has the signature that the back end gives it",
    Const = "a const has no parameters, and only a const is named as one",
    Opaque = "an `impl Trait` result stands for a type that keeps its promises",
    HasBody = "a function that is used has a body",

    // Closures.
    ClosureType = "each closure type of a function belongs to one closure in it",
    ClosureCode = "the code of a closure matches its struct",
    LambdaGenerics = "a lifted lambda uses every type variable that it binds",
    Captures = "a closure uses only what it captures, and a lambda nothing from outside",

    // Scopes.
    VariableScope = "a variable is used only where it is bound",
    Rebinding = "nothing is bound again inside its own scope",
    LabelScope = "a jump goes to a label of its own kind around it, and a join point only to later ones",
    LetStatement = "a `let` is a statement of a block",
    Alternatives = "the alternatives of a pattern bind the same variables",

    // Expressions and statements.
    Claimed = "an expression has the type that its parts give it",
    Constant = "a constant is a value of its type",
    Parameters = "a function's parameters are those of its signature",
    Result = "a function returns its result type",
    Argument = "a call or jump passes one value of the right type for each parameter",
    Bounds = "the type arguments of a function meet its bounds",
    Callable = "only a function pointer, a closure or a reference to one is called or erased",
    Assignment = "an assignment puts a value into a place of its type",
    Condition = "a condition is a `bool`",
    Branch = "each branch that finishes has the type of the whole",
    Switch = "a switch is on an integer, and has no case twice",
    Operator = "an operator applies to its operands",
    Cast = "a cast is between primitives or makes a pointer",
    Deref = "only a reference or pointer is dereferenced",
    Field = "a field that is named exists",
    Index = "an index is an integer, into an array or from a pointer",
    Construct = "a new value has each of its fields once, at its type",
    Tag = "only an enum has a tag",
    Pattern = "a pattern has the type of the value that it matches",
    Range = "the ends of a range pattern are numbers",

    // Blocks.
    Blocks = "a function has an entry block, and every jump goes to one of the others",
    Initialised = "every read of a local comes after a write to all of it, on every path",

    // Surface.
    Reported = "what stands for a mistake is in a function that has an error to report",

    Fact = "what a pass ensures holds from then on",
}
