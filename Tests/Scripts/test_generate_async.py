import unittest

from generate_async import parse_functions, twin


def parse(members):
    return list(parse_functions(f"extension Accounts {{\n{members}\n}}\n"))


class TwinTests(unittest.TestCase):
    def test_a_twin_keeps_summary_labels_and_defaults(self):
        (call,) = parse("""\
  /// Visits.
  ///
  /// At length.
  @discardableResult
  public static func visit(
    _ names: Dictionary<String, Int>, joinedBy glue: String = "), ",
    body: (Int, Int) throws -> Void
  ) throws -> (a: Int, b: Int) { (1, 2) }""")
        self.assertEqual(
            twin(call),
            "  /// Visits.\n"
            "  @discardableResult\n"
            "  public static func visit(_ names: Dictionary<String, Int>, "
            'joinedBy glue: String = "), ", '
            "body: @escaping @Sendable (Int, Int) throws -> Void) "
            "async throws -> (a: Int, b: Int) {\n"
            "    try await offload { try self.visit(names, joinedBy: glue, body: body) }\n"
            "  }\n",
        )

    def test_a_twin_by_hand_stands_for_one_overload_only(self):
        blocking, by_hand, other = parse("""\
  public func run(_ body: () -> Void) throws {}
  public func run(_ body: @escaping @Sendable () -> Void) async throws {}
  public func run(_ name: String) throws {}
  package func hidden() throws {}""")
        self.assertEqual(blocking.overload, by_hand.overload)
        self.assertNotEqual(other.overload, by_hand.overload)

    def test_a_call_that_is_not_plain_is_refused(self):
        for signature in ["f<T>(_ a: T)", "f(_ a: some Encodable)", "f(_ a: inout Int)"]:
            (call,) = parse(f"  public func {signature} throws {{}}")
            with self.assertRaisesRegex(SystemExit, "by hand"):
                twin(call)
