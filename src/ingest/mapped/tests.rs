//! A few elements of each vocabulary.

use crate::ingest::{Document, outline::build};

fn read(xml: &str, mapping: Option<&str>) -> (Document, Vec<String>) {
    let mut warnings = Vec::new();
    let blocks = super::blocks(xml, mapping, true, &mut warnings).unwrap().unwrap();
    (build(blocks, "test").unwrap(), warnings)
}

#[test]
fn each_shipped_vocabulary_gives_its_own_numbers() {
    for (xml, shape) in [
        (
            "<standard><body><sec><label>1</label><title>Rope</title><p>It is:</p><list><list-item><label>a)</label>\
             <p>thick.</p></list-item></list></sec></body><back><app><label>Annex A</label><sec><label>A.1</label>\
             <p>Knots.</p></sec></app></back></standard>",
            "1 >1(a) annex-A >A.1",
        ),
        (
            "<rfc><middle><section><name>Flags</name><section title='One'><ol><li>Raise.</li></ol></section></section>\
             <section numbered='false'><name>Thanks</name></section></middle><back><references><name>Books</name>\
             </references><section><name>More</name><section><name>Yet</name></section></section></back></rfc>",
            "1 >1.1 >>1.1(1) thanks 2 appendix-A >A.1",
        ),
        (
            "<Statute><Body><Heading level='1'><Label>PART 1</Label><TitleText>Ports</TitleText></Heading><Section>\
             <Label>10</Label><Text>Ten.</Text><HistoricalNote>2001</HistoricalNote></Section><Section><Label>10.1</Label>\
             <Subsection><Label>(1)</Label><Text>More.</Text></Subsection></Section></Body></Statute>",
            "part-1 >10 >10.1 >>10.1(1)",
        ),
        (
            "<dokumente><norm><metadaten><gliederungseinheit><gliederungsbez>Teil 1</gliederungsbez></gliederungseinheit>\
             </metadaten></norm><norm><metadaten><enbez>§ 1</enbez></metadaten><textdaten><P>(1) Es gilt für<DL><DT>1.</DT>\
             <DD><LA>Boote,</LA></DD><DT>2.</DT><DD><LA>Schiffe.</LA></DD></DL></P></textdaten></norm></dokumente>",
            "teil-1 >1 >>1(1) >>>1(1)(1) >>>1(1)(2)",
        ),
        (
            "<act><metadata><dateofenactment/></metadata><body><sect><number>8.</number><title><p>Fees</p></title>\
             <p><b>8.</b> (1) Pay.</p><p>(2) Now.</p></sect></body></act>",
            "8 >8(1) >8(2)",
        ),
        (
            "<Dokument><Meta><DocumentType/></Meta><Paragraf><Explicatus>§ 34 b.</Explicatus><Stk><Linea>Et.</Linea></Stk>\
             <Stk><Explicatus>Stk. 2.</Explicatus><Linea>To.</Linea></Stk></Paragraf></Dokument>",
            "34b >34b(1) >34b(2)",
        ),
        (
            "<toestand><artikel><kop><label>Artikel</label><nr>7:1</nr></kop><lid><lidnr>1</lidnr><al>Geldt:</al><lijst>\
             <li><li.nr>a.</li.nr><al>hier.</al></li></lijst></lid></artikel></toestand>",
            "7:1 >7:1(1) >>7:1(1)(a)",
        ),
    ] {
        let (document, warnings) = read(xml, None);
        assert_eq!((document.shape().as_str(), warnings.len()), (shape, 0));
    }
}

#[test]
fn an_empty_reference_shows_the_number_that_it_names() {
    let xml = "<rfc><middle><section anchor='a'><name>Flags</name><t>See <xref target='a'/> and \
               <xref target='RFC9' section='2'/>.</t></section></middle></rfc>";
    assert_eq!(read(xml, None).0.own_text("1"), "Flags\n\nSee Section 1 and Section 2 of [RFC9].");
}

#[test]
fn unknown_xml_is_read_by_its_evident_structure_or_by_a_mapping() {
    let xml = "<code><chapter n='1'><title>Ports</title><rule n='4'><body>Moor <b>here</b>.</body>\
               <aside>Old.</aside></rule></chapter></code>";
    let (evident, warnings) = read(xml, None);
    assert_eq!(evident.shape(), "chapter-1 >4");
    assert_eq!(evident.own_text("4"), "Moor here.\n\nOld.");
    assert!(warnings[0].contains("<code>, so it was read by its evident structure"));

    let (mapped, warnings) =
        read(xml, Some("provisions = ['rule']\nnumbers = ['@n']\nskip = ['aside', 'title']"));
    assert_eq!(
        (mapped.shape().as_str(), mapped.own_text("4"), warnings.len()),
        ("4", "Moor here.", 0)
    );
    let refusal = super::blocks(xml, Some("\nprovision = []"), true, &mut Vec::new()).unwrap_err();
    assert!(refusal.to_string().contains("line 2: unknown field `provision`"), "{refusal}");
}
