use super::*;
use crate::testing::shared;

#[test]
fn flat_and_nested_records_give_one_outline() {
    let expected = [">1 Access", "1>1.1 Lock the door. {\"level\":2}", "1>1.2 Keep the key."];
    for file in [
        "chapter_id,chapter_name,req_id,req_description,Level\n\
         V1,Access,V1.1,Lock the door.,2\nV1,Access,V1.2,Keep the key.,",
        "Checklist\n\nRef\tWording\tParent\tLevel\n\
         1.1\tLock the door.\t1\t2\n1\tAccess\t\t\n1.2\tKeep the key.\t1\t",
        r#"{"Chapters": [{"Code": "V1", "Name": "Access", "Items": [
            {"Code": "V1.1", "Description": "Lock the door.", "Level": 2},
            {"Code": "V1.2", "Description": "Keep the key.", "Level": null}]}]}"#,
        r#"<list><chapter id="1"><name>Access</name>
            <rule id="1.1" level="2">Lock the door.</rule><rule id="1.2">Keep the key.</rule>
            </chapter></list>"#,
    ] {
        assert_eq!(outline(&edition("list", file).unwrap()), expected, "{file}");
    }
}

#[test]
fn references_inside_a_record_stay_its_data() {
    let file = r#"{"name": "List", "all": [{"id": 1, "text": "a", "see": [{"id": "CWE-79"}]}]}"#;
    let document = edition("list.json", file).unwrap();
    assert_eq!(outline(&document), [r#">1 a {"see":[{"id":"CWE-79"}]}"#]);
    assert!(document.warnings[0].ends_with("were not loaded: name"));
}

#[test]
fn headings_whose_numbers_restart_stay_data() {
    let document = edition("t.csv", "section_id,id,text\n1,1,a\n1,2,b").unwrap();
    assert_eq!(outline(&document), [r#">1 a {"section_id":1}"#, r#">2 b {"section_id":1}"#]);
}

#[test]
fn text_without_an_id_is_kept_and_reported() {
    let document =
        edition("t.csv", "Ziffer;Wortlaut\nA1;Erster Satz.\n;Zweiter.\nA2;Ende").unwrap();
    assert_eq!(outline(&document), [">A1 Erster Satz.\nZweiter.", ">A2 Ende"]);
    assert!(document.warnings[0].ends_with("joins the paragraph above: 3"));
}

#[test]
fn a_doubtful_guess_asks_and_the_flags_settle_it() {
    let file = "a,b,english,french\n1,7,One thing,Une chose\n2,8,Two,Deux";
    assert_refused(edition("t.csv", file), &["\"a\", \"b\", \"english\"", "--id-column"]);
    let read = |id: &str, text: Option<&str>| {
        let (id_column, text_column) = (Some(id.into()), text.map(Into::into));
        let options = Options { id_column, text_column, ..Options::default() };
        with_file("t.csv", file, |path| read_edition(&[path], &options))
    };
    assert_refused(read("B", None), &["the text could be in", "--text-column"]);
    assert_refused(read("c", None), &["no column \"c\""]);
    assert_eq!(outline(&read("B", Some("french,english")).unwrap())[1], ">8 Deux\nTwo {\"a\":2}");
}

#[test]
fn bad_editions_are_refused() {
    for (name, file, words) in [
        (
            "t.csv",
            "id,text\nV1,a\n2,b\n1,c",
            "t.csv, line 4: the id \"1\" is already used on line 2",
        ),
        ("t.json", "[{\"id\":1,\"text\":\"a\"},\n{\"id\":1,\"text\":\"b\"}]", "line 2: the id"),
        ("t.csv", "id,text,parent\n1,a,2\n2,b,1", "line 2: the parent \"2\""),
        ("t.csv", "id,text\n", "no rows"),
        ("t.csv", "id,section_id,section_name,text\n1.1,1,Access,", "no column looks like text"),
        ("t.json", "// Rules\n[]", "line 1: this is not valid JSON"),
        ("t", r#"{"address": "A", "valid_from": "2026-01-01", "data": 1}"#, "without --source"),
        ("t.csv", "address,valid_from,text\nA,2026-01-01,a", "without --source"),
        ("t.json", "{\"rates\": [1, 2]}", "not a known format"),
        ("t.yaml", "a: 1", "not an OSCAL catalog"),
        ("t.doc", "{\\rtf1 a}", "RTF"),
    ] {
        assert_refused(edition(name, file), &[words]);
    }
}

#[test]
fn a_folder_is_read_in_natural_order_without_its_clutter() {
    let folder = folder(&[
        ("part10.csv", "id,text\n10,c"),
        ("Part2/b.csv", "id,text\n2,b"),
        ("part1.csv", "id,text\n1,a"),
        (".git/config.csv", ""),
        ("~$part1.csv", ""),
        ("logo.PNG", ""),
        ("style.css", ""),
    ]);
    let document = read_edition(&[folder.path().into()], &Options::default()).unwrap();
    assert_eq!(outline(&document), [">1 a", ">2 b", ">10 c"]);
    let [warning] = &document.warnings[..] else { panic!("{:?}", document.warnings) };
    assert!(warning.ends_with("not documents: style.css"), "{warning}");
}

#[test]
fn a_folder_needs_paragraphs_and_no_id_twice() {
    let read = |files| read_edition(&[folder(files).path().into()], &Options::default());
    assert_refused(read(&[("logo.png", "")]), &["no paragraphs"]);
    let twins = [("a.csv", "id,text\n1,a"), ("b.csv", "id,text\n1,b")];
    assert_refused(read(&twins), &["b.csv: the paragraph \"1\" is also in", "a.csv"]);
}

#[test]
fn a_file_over_the_limit_is_refused_unread() {
    let result = with_file("big.txt", "", |path| {
        fs::File::create(&path).unwrap().set_len(files::MAX_DOCUMENT_BYTES + 1).unwrap();
        read_edition(&[path], &Options::default())
    });
    assert_refused(result, &["big.txt", "limit of 256 MiB"]);
}

#[test]
fn asvs_twins_agree_on_addresses_and_wording() {
    let Some(root) = shared("corpora/owasp-asvs") else { return };
    let read = |name: &str| {
        let document = read_edition(&[root.join(name)], &Options::default()).unwrap();
        let wording = |it: crate::Paragraph| (it.id, it.parent, it.content.text);
        document.paragraphs.into_iter().map(wording).collect::<Vec<_>>()
    };
    for (stem, requirements, twins) in [
        ("4.0.3/asvs-4.0.3", 286, &["json"][..]),
        ("5.0.0/asvs-5.0.0", 345, &["json", "flat.json", "xml"]),
    ] {
        let table = read(&format!("{stem}.csv"));
        assert_eq!(table.iter().filter(|it| it.0.split('.').count() == 3).count(), requirements);
        for twin in twins {
            // The nested files also list sections that have no requirement.
            let mut twin = read(&format!("{stem}.{twin}"));
            twin.retain(|it| it.0.split('.').count() == 3 || table.iter().any(|own| own.0 == it.0));
            assert_eq!(twin, table);
        }
    }
}

#[test]
fn scifact_needs_no_flags() {
    let Some(path) = shared("corpora/scifact/corpus_train.csv") else { return };
    let paragraphs = read_edition(&[path], &Options::default()).unwrap().paragraphs;
    assert_eq!((paragraphs.len(), &*paragraphs[0].id), (5183, "4983"));
    assert!(paragraphs[0].content.text.as_ref().unwrap().contains("Alterations of the"));
}

#[test]
fn content_chooses_the_reader() {
    let oscal = "<catalog xmlns='http://csrc.nist.gov/ns/oscal/1.0'>\
        <control id='a-1'><title>Policy</title></control></catalog>";
    let akn = "<?xml version='1.0'?><!-- <html> --><an:akomaNtoso xmlns:an='urn:a'><an:act><an:body>\
        <an:article><an:num>1</an:num><an:content><an:p>Law.</an:p></an:content></an:article>\
        </an:body></an:act></an:akomaNtoso>";
    let mut files = vec![
        ("a", "# 1 Scope\n\nText, more text.", "markdown/2"),
        ("a.md", "<a name='s'></a>\n\n## 1 Scope\n\nText.", "markdown/2"),
        ("a", "# List\n\n| id | text |\n|---|---|\n| 1.1 | One |", "markdown/2"),
        ("a.txt", "1. Scope\n\nRun this:\n\n# make all", "text/2"),
        ("a.txt", "id;text\n1;One", "table/2"),
        ("a.csv", "[{\"id\": 1, \"text\": \"One\"}]", "table/2"),
        ("a.txt", akn, "akn/2"),
        ("a", oscal, "oscal/1"),
    ];
    if cfg!(feature = "documents") {
        files.push((
            "a.xml",
            "<?xml version='1.0'?><html><body><p>Text.</p></body></html>",
            "html/2",
        ));
        files.push(("a", "<h1>Scope</h1><p>Text.", "html/2"));
    }
    for (name, file, reader) in files {
        assert_eq!(edition(name, file).unwrap().reader, reader, "{file}");
    }
    let options = Options { format: "TXT".parse().ok(), ..Options::default() };
    let forced = with_file("a.md", "# One", |path| read_edition(&[path], &options));
    assert_eq!(forced.unwrap().reader, "text/2");
    assert_refused("word".parse::<Format>(), &["oscal, cfr", "docx"]);
}

#[test]
fn ids_are_found_in_keys_in_front_of_the_text_and_in_an_outer_column() {
    let keyed = r#"{"controls": {"A.1": {"text": "Lock it."}, "A.2": {"text": "Log it."}}}"#;
    let labelled = "Subcategory,See\nA.1: Lock it.,\nA.2: Log it.,";
    for (name, file) in [("t.json", keyed), ("t.csv", labelled)] {
        assert_eq!(outline(&edition(name, file).unwrap()), [">A.1 Lock it.", ">A.2 Log it."]);
    }
    let file = "Area,Ref,Text\nA,,Doors\nA,A.1,Lock it.\nA,,Always.\nB,,Logs\nB,B.1,Keep it.";
    let document = edition("t.csv", file).unwrap();
    let found = outline(&document);
    let found: Vec<_> = found.iter().filter_map(|it| it.split(" {").next()).collect();
    assert_eq!(found, [">A Doors", "A>A.1 Lock it.\nAlways.", ">B Logs", "B>B.1 Keep it."]);
}
