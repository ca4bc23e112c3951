/// Says why a search may not have found what was meant. It never holds a record's content.
public struct QueryNote: Sendable, Equatable, CustomStringConvertible {
  /// What the search met.
  public struct Cause: Sendable, Hashable, CustomStringConvertible {
    /// A stable name, such as `not_a_number`.
    public let description: String

    /// A number was wanted, and some values are none.
    public static let notANumber: Self = Self(description: "not_a_number")
    /// A date was wanted, and some values are no ISO 8601 dates.
    public static let notADate: Self = Self(description: "not_a_date")
    /// A date was wanted, and some values are numbers.
    public static let numberForDate: Self = Self(description: "number_for_date")
    /// A text was searched, and some values are none.
    public static let notAText: Self = Self(description: "not_a_text")
    /// A field that is compared, sorted or summarized holds objects.
    public static let notAScalar: Self = Self(description: "not_a_scalar")
    /// The field holds dates or numbers, and the value that it is compared with is neither.
    public static let comparedAsText: Self = Self(description: "compared_as_text")
    /// Null was wanted, and some records lack the field.
    public static let absentIsNotNull: Self = Self(description: "absent_is_not_null")
    /// No record that was searched has the field.
    public static let noSuchField: Self = Self(description: "no_such_field")
  }

  /// The field concerned.
  public let field: String
  /// What the search met there.
  public let cause: Cause

  /// The cause, for a person.
  public var message: String {
    switch cause {
    case .notANumber: "Some values of \"\(field)\" are not numbers, and were not treated as numbers."
    case .notADate:
      "Some values of \"\(field)\" are blank or not ISO 8601 dates. They count as texts, which a range can also find."
    case .numberForDate: "Some values of \"\(field)\" are numbers, and were not treated as dates."
    case .notAText: "Some values of \"\(field)\" are not texts, and were not searched."
    case .notAScalar: "Some values of \"\(field)\" are objects, which have no value to compare, sort or add."
    case .comparedAsText:
      "The value given for \"\(field)\" is neither an ISO 8601 date nor a number, and was compared as a text."
    case .absentIsNotNull: "Some records lack \"\(field)\", and an absent field does not equal null."
    default: "No record that was searched has the field \"\(field)\"."
    }
  }

  /// What to do about it.
  public var hint: String {
    switch cause {
    case .notANumber: "Store numbers with a decimal point, and without a unit or a comma."
    case .notADate: "Store dates as year-month-day."
    case .numberForDate: "Say how the records count time."
    case .notAText: "Compare them with = instead."
    case .notAScalar: "Name a field inside them, as in \(field).NAME."
    case .comparedAsText:
      "Write it like 2024-03-10, 2024-03-10T08:15 or 52.3. If you mean a text, put it in quotes."
    case .absentIsNotNull: "To find both, use: not \(field) exists"
    default:
      "Check its spelling and case, and the prefix."
        + (field.contains(".") ? #" Write a dot that is part of a name as \."# : "")
    }
  }

  /// The message followed by the hint.
  public var description: String { "\(message) \(hint)" }
}
