.PHONY: media

media: install ## Make the GIFs and the plots under docs/images
	$(PYTHON) tools/make_media.py
	$(PYTHON) tools/make_plots.py
	$(PARGYM) simulate --ticks 400 --plot docs/images/sea.png
