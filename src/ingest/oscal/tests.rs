use super::*;
use crate::ingest::tree::inspect::{assert_sound, corpus, diff, find, outline, own};

const JSON: &str = r##"{"catalog": {"groups": [{"id": "ac", "title": "Access", "controls": [
 {"id": "ac-2", "title": "1. *Accounts*",
  "params": [{"id": "p1", "select": {"how-many": "one-or-more",
                "choice": ["lock for {{ insert: param, p2 }} ", "warn"]}},
             {"id": "p2", "label": "period", "constraints": [{"description": "a day or less"}]},
             {"id": "p3", "label": "number", "values": ["3"]}],
  "props": [{"name": "label", "value": "AC-02"}, {"name": "sort-id", "value": "ac-02"}],
  "parts": [{"id": "ac-2_smt", "name": "statement", "prose": "Staff must:", "parts": [
     {"id": "ac-2_smt.a", "name": "item", "props": [{"name": "label", "value": "a."}],
      "prose": "After {{ insert: param, p3 }} tries, {{ insert: param, p1 }} ."}]},
    {"name": "guidance",
     "prose": "See [\"this\"](#x):\n\n1. one\n1. two\n\n| A | B |\n|-|-|\n| 1 | 2 |"}],
  "controls": [{"id": "ac-2.1", "title": "Old",
    "props": [{"name": "label", "value": "AC-2(1)"}, {"name": "status", "value": "withdrawn"}],
    "links": [{"href": "#ac-2_smt.a", "rel": "incorporated-into"}]}]}]}]}}"##;

const XML: &str = r##"<catalog xmlns="http://csrc.nist.gov/ns/oscal/1.0">
<group id="ac"><title>Access</title><control id="ac-2"><title>1. <em>Accounts</em></title>
 <param id="p1"><select how-many="one-or-more">
  <choice>lock for <insert type="param" id-ref="p2"/> </choice><choice>warn</choice></select></param>
 <param id="p2"><label>period</label>
  <constraint><description><p>a day or less</p></description></constraint></param>
 <param id="p3"><label>number</label><value>3</value></param>
 <prop name="label" value="AC-02"/><prop name="sort-id">ac-02</prop>
 <part id="ac-2_smt" name="statement"><p>Staff must:</p>
  <part id="ac-2_smt.a" name="item"><prop name="label" value="a."/>
   <p>After <insert param-id="p3"/> tries, <insert type="param" id-ref="p1"/>.</p></part></part>
 <part name="guidance"><p>See <a href="#x"><q>this</q></a>:</p><ol><li>one</li><li><p>two</p></li></ol>
  <table><tr><th>A</th><th>B</th></tr><tr><td>1</td><td>2</td></tr></table></part>
 <control id="ac-2.1"><title>Old</title><prop name="label" value="AC-2(1)"/>
  <prop name="status" value="withdrawn"/><link href="#ac-2_smt.a" rel="incorporated-into"/></control>
</control></group></catalog>"##;

#[test]
fn a_catalog_reads_as_it_is_printed() {
    let document = read_json(JSON).unwrap();
    assert_eq!(
        outline(&document),
        [
            "AC: Access",
            "AC > AC-2: 1. Accounts",
            "AC-2 > AC-2-statement: Staff must:",
            "AC-2-statement > AC-2(a): After 3 tries, [Selection (one or more): lock for \
             [Assignment: period (constraint: a day or less)]; warn].",
            "AC-2 > AC-2-guidance: See \"this\":\n1. one\n2. two\nA | B\n1 | 2",
            "AC-2 > AC-2(1): Old\nWithdrawn. Incorporated into AC-2(a).",
        ]
    );
    assert_eq!(find(&document, "AC-2").aliases, ["ac-2", "AC-02", "ac-02"]);
    assert_eq!(find(&document, "AC-2(a)").aliases, ["AC-2a", "ac-2_smt.a"]);
    assert_eq!(read_xml(XML).unwrap().paragraphs, document.paragraphs);
    assert_eq!(read_json(&JSON.replace("p2", "other")).unwrap().paragraphs, document.paragraphs);
}

#[test]
#[cfg(feature = "documents")]
fn yaml_scalars_stay_as_written() {
    let yaml = "catalog:\n  controls:\n  - id: c\n    title: No\n    props:\n    \
                - {name: label, value: 4.10}\n    parts:\n    - {name: statement, prose: 1e3}\n";
    assert_eq!(outline(&read_yaml(yaml).unwrap()), ["4.10: No\n1e3"]);
    assert!(read_yaml("catalog:\n  controls: 3\n").unwrap_err().to_string().contains("line 2"));
}

#[test]
fn labels_that_repeat_give_way_to_ids() {
    let control = |id| format!("<control id='{id}'><prop name='label' value='1'/></control>");
    let xml = format!("<catalog>{}{}{}</catalog>", control("a"), control("b"), control("b"));
    let document = read_xml(&xml).unwrap();
    assert_eq!(outline(&document), ["a:", "b:", "b-2:"]);
    assert_eq!(document.warnings, ["b occurs again; the repeat is b-2"]);
}

#[test]
fn a_label_may_end_in_its_number() {
    let xml = "<catalog><control id='SP_03.01'><prop name='label' value='Accounts (03.01)'/>\
           </control></catalog>";
    assert_eq!(outline(&read_xml(xml).unwrap()), ["03.01:"]);
}

#[test]
fn an_objective_keeps_its_kind_and_its_items_their_letters() {
    let xml = "<catalog><control id='ac-7'><prop name='label' value='AC-7'/>\
        <part id='o' name='assessment-objective'><prop name='method' value='TEST'/>\
         <part id='o.a' name='assessment-objective'><prop name='label' value='AC-07a.'/>\
          <part id='o.a-1' name='assessment-objective'><prop name='label' value='AC-07a.[01]'/>\
        </part></part></part>\
        <part id='t' name='assessment-method'><prop name='method' value='TEST'/></part>\
        </control></catalog>";
    assert_eq!(
        Vec::from_iter(ids(&read_xml(xml).unwrap())),
        ["AC-7", "AC-7-objective", "AC-7-objective(a)", "AC-7-objective(a)[1]", "AC-7-test"]
    );
}

#[test]
fn faults_are_named() {
    let refusal = |json: &str| read_json(json).unwrap_err().to_string();
    assert!(refusal(r#"{"$schema": "x", "profile": {}}"#).contains("profile"));
    assert!(refusal(r#"{"system-security-plan": {}}"#).contains("system-security-plan"));
    assert!(refusal(r#"{"catalog": {}}"#).contains("no controls"));
    assert!(refusal("{\"catalog\":\n{\"groups\": 1}}").starts_with("line 2"));
    assert!(refusal(&JSON.replace("param, p2", "param, p1")).contains("parameter p1"));
    assert!(read_xml("<profile/>").unwrap_err().to_string().contains("profile"));
    let undefined = read_json(&JSON.replace("param, p3", "param, p9")).unwrap();
    assert_eq!(undefined.warnings, ["parameter p9 is used but not defined"]);
}

fn catalog(path: &str) -> Option<Document> {
    let read = if path.ends_with(".xml") { read_xml } else { read_json };
    let document = read(&corpus(path)?).unwrap();
    assert_sound(&document);
    assert_eq!(document.warnings, [""; 0], "{path}");
    assert!(document.paragraphs.iter().all(|paragraph| !own(paragraph).contains("{{")));
    Some(document)
}

fn nist(name: &str) -> Option<Document> {
    catalog(&format!("oscal-nist-800-53/{name}"))
}

fn nist_controls<'a>(ids: impl IntoIterator<Item = &'a str>) -> usize {
    let control = regex::Regex::new(r"^[A-Z]{2}-\d+(\(\d+\))?$").unwrap();
    ids.into_iter().filter(|id| control.is_match(id)).count()
}

fn ids(document: &Document) -> impl Iterator<Item = &str> {
    document.paragraphs.iter().map(|paragraph| &*paragraph.id)
}

#[test]
fn nist_revisions_keep_their_addresses() {
    let Some(four) = nist("rev4_catalog.json") else { return };
    let early = nist("rev5_2020-09_catalog.json").unwrap();
    let five = nist("rev5_5.0.1_catalog.json").unwrap();
    for (document, controls, withdrawn) in [(&four, 922, 96), (&five, 1189, 182)] {
        assert_eq!(nist_controls(ids(document)), controls);
        let notices = document.paragraphs.iter().filter(|p| own(p).contains("\nWithdrawn."));
        assert_eq!(notices.count(), withdrawn);
    }
    let [added, removed, _] = diff(&four, &five);
    assert!(added.contains(&"AC-3(11)"));
    assert_eq!((nist_controls(added), nist_controls(removed)), (267, 0));
    assert!(own(find(&early, "AC-2(10)")).ends_with("Withdrawn. Incorporated into AC-2(k)."));
    assert_eq!(find(&early, "AC-7(b)"), find(&five, "AC-7(b)"));
}

#[test]
fn renamed_parameters_are_no_change() {
    let Some(old) = nist("moderate_2021-06.json") else { return };
    let u2 = nist("moderate_5.1.1-u2.json").unwrap();
    let u4 = nist("moderate_5.1.1-u4.json").unwrap();
    assert_eq!([&old, &u2, &u4].map(|document| nist_controls(ids(document))), [287; 3]);
    assert!(find(&u4, "AC-2(1)").aliases.contains(&"AC-02(01)".into()));
    assert_eq!(find(&old, "AC-2(1)-statement"), find(&u4, "AC-2(1)-statement"));
    let is_statement = |id: &&str| id.ends_with("-statement") || id.matches('-').count() == 1;
    assert_eq!(diff(&u2, &u4).concat().into_iter().find(is_statement), None);
}

#[test]
fn twins_in_each_syntax_are_identical() {
    let Some(json) = nist("low_5.1.1-u4.json") else { return };
    assert_eq!(nist_controls(ids(&json)), 149);
    let twins = [
        nist("low_5.1.1-u4.xml").unwrap(),
        #[cfg(feature = "documents")]
        read_yaml(&corpus("oscal-nist-800-53/low_5.1.1-u4.yaml").unwrap()).unwrap(),
    ];
    for twin in twins {
        assert_eq!(twin.paragraphs.len(), json.paragraphs.len());
        twin.paragraphs.iter().zip(&json.paragraphs).for_each(|(a, b)| assert_eq!(a, b));
    }
    let profile = corpus("oscal-nist-800-53/low_profile_unresolved.json").unwrap();
    assert!(read_json(&profile).unwrap_err().hint().unwrap().contains("resolved"));
}

#[test]
fn the_csf_keeps_its_own_numbers_and_every_paragraph() {
    let path = "oscal-nist-csf/csf-2.0_catalog.xml";
    let Some(csf) = catalog(path) else { return };
    let count = |length| ids(&csf).filter(|id| id.len() == length).count();
    assert_eq!(["GV", "GV.OC", "GV.OC-01"].map(|id| count(id.len())), [6, 34, 185]);
    assert_eq!(find(&csf, "GV.OC-01").parent.as_deref(), Some("GV.OC"));
    let (source, all) = (corpus(path).unwrap(), outline(&csf).join("\n"));
    for node in xml::parse(&source).unwrap().descendants() {
        if xml::name(node) == "p" && xml::name(node.parent().unwrap()) == "part" {
            assert!(
                all.contains(&crate::ingest::xml_text::text(node, &|_| {
                    crate::ingest::xml_text::Role::Inline
                })),
                "{:?}",
                node.text()
            );
        }
    }
}

#[test]
fn ism_releases_differ_where_their_statements_do() {
    let ism = |release| catalog(&format!("oscal-au-ism/ism_2025.{release}.json"));
    let Some(july) = ism("07.16") else { return };
    let [september, october, december] = ["09.10", "10.8", "12.9"].map(|name| ism(name).unwrap());
    let controls = |document: &Document, ids: Vec<&str>| -> Vec<String> {
        let all = document.paragraphs.iter().filter(|p| ids.contains(&&*p.id));
        let controls = all.filter(|p| p.aliases.iter().any(|alias| alias.contains(".control[")));
        controls.map(|paragraph| paragraph.id.clone()).collect()
    };
    let counts = [&july, &september, &october, &december];
    assert_eq!(counts.map(|d| controls(d, ids(d).collect()).len()), [1086, 1092, 1092, 1107]);
    assert_eq!(controls(&october, diff(&september, &october).concat()), ["ism-1924"]);
    let [added, removed, changed] = diff(&october, &december);
    assert!(added.contains(&"ism-2074") && removed.contains(&"ism-0241"));
    assert_eq!(controls(&december, added).len(), 21);
    assert_eq!(controls(&october, removed).len(), 6);
    assert_eq!(controls(&december, changed).len(), 89);
}
